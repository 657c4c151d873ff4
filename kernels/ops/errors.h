// Errors are exceptions inside this layer, as they are below it. Guarded()
// turns them into a status before they can reach TensorFlow.

#ifndef KERNELS_OPS_ERRORS_H_
#define KERNELS_OPS_ERRORS_H_

#include <exception>
#include <new>
#include <stdexcept>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace tf_unique::ops {

struct StatusError {
  absl::Status status;
};

inline void ThrowIfError(const absl::Status& status) {
  if (!status.ok()) throw StatusError{status};
}

// A message names the argument, what it takes and what it got.
template <typename... Pieces>
[[noreturn]] void Refuse(Pieces... message) {
  throw StatusError{absl::InvalidArgumentError(absl::StrCat(message...))};
}

template <typename... Pieces>
void Require(bool condition, Pieces... message) {
  if (!condition) Refuse(message...);
}

template <typename Work>
absl::Status Guarded(const Work& work) {
  try {
    work();
    return absl::OkStatus();
  } catch (const StatusError& error) {
    return error.status;
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("Out of memory in a tf_unique op");
  } catch (const std::invalid_argument& error) {
    return absl::InvalidArgumentError(error.what());
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_ERRORS_H_
