// One call, as the op layer hands it to either device.

#ifndef KERNELS_CORE_REQUEST_H_
#define KERNELS_CORE_REQUEST_H_

#include <cstdint>
#include <functional>

#include "kernels/core/keys.h"
#include "kernels/core/portability.h"

namespace tf_unique {

enum class Algorithm { kAuto, kHash, kSort };

// Which equal keys form a group.
enum class Scope { kAll, kNeighbours, kRows };

// An int32 or int64 output. Null `data` means that it is empty or not wanted.
struct IndexArray {
  void* data = nullptr;
  bool is_int64 = false;

  TFU_HOST_DEVICE void Set(int64_t i, int64_t value) const {
    if (is_int64) {
      static_cast<int64_t*>(data)[i] = value;
    } else {
      static_cast<int32_t*>(data)[i] = static_cast<int32_t>(value);
    }
  }

  // The array itself if ids can be worked out in place, or else null.
  int32_t* AsIds() const {
    return is_int64 ? nullptr : static_cast<int32_t*>(data);
  }
};

// Consecutive ranges that cover the keys. Row r is [Start(r), Start(r + 1)).
struct Rows {
  int64_t count = 0;
  const void* splits = nullptr;  // count + 1 of them, or null for even rows.
  bool splits_are_int64 = false;
  int64_t even_length = 0;

  TFU_HOST_DEVICE int64_t Start(int64_t row) const {
    if (splits == nullptr) return row * even_length;
    return splits_are_int64 ? static_cast<const int64_t*>(splits)[row]
                            : static_cast<const int32_t*>(splits)[row];
  }

  // The first row that starts at `position` or later, or `count`.
  TFU_HOST_DEVICE int64_t FirstFrom(int64_t position) const {
    int64_t low = 0;
    for (int64_t high = count; low < high;) {
      const int64_t middle = low + (high - low) / 2;
      if (Start(middle) < position) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

// The outputs whose length is the number of results.
struct Results {
  void* values = nullptr;  // [outer, length, inner] parts.
  IndexArray first;        // The position of each group's first key.
  IndexArray counts;
};

// Equal keys form groups, which are numbered by first occurrence, or in
// ascending order if `sorted`. The keys [7, 5, 7] give values [7, 5], inverse
// [0, 1, 0], first [0, 1] and counts [2, 1]. codes.h defines equality.
//
// The caller has validated everything. `rows.splits` and `fill` are in host
// memory, and all other arrays are on the device that runs the call.
struct Request {
  Keys keys;
  Scope scope = Scope::kAll;
  Algorithm algorithm = Algorithm::kAuto;
  bool sorted = false;  // Not with Scope::kNeighbours.

  // If not negative, the results are cut or padded to this length.
  int64_t size = -1;
  const void* fill = nullptr;  // One element; null for zero or "".

  // For Scope::kRows, where order and inverse start afresh in each row.
  Rows rows;
  IndexArray result_splits;  // rows.count + 1 offsets into the results.

  IndexArray inverse;  // Each key's group.
  bool wants_counts = false;

  // Called once, on the calling thread, with the number of results. May throw.
  std::function<Results(int64_t length)> allocate_results;

  // Whether any output depends on the group of every key.
  bool needs_ids() const {
    return inverse.data != nullptr || wants_counts || scope == Scope::kRows;
  }
};

}  // namespace tf_unique

#endif  // KERNELS_CORE_REQUEST_H_
