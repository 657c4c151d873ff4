// A call whose arrays all exist beforehand, at the most that they may need, as
// under XLA. The true lengths are numbers in the device's memory.

#ifndef KERNELS_CORE_BOUNDED_CALL_H_
#define KERNELS_CORE_BOUNDED_CALL_H_

#include <cstdint>

#include "kernels/core/request.h"

namespace tf_unique {

struct BoundedCall {
  // Its `keys.count` is the bound, and `allocate_results` is unset. Rows are
  // even.
  Request request;
  Results results;  // With room for the size, or else for every key.

  // Null if the bound is exact. If not, `keys.outer` is 1, so that the keys are
  // the front of their array.
  const int32_t* key_count = nullptr;

  // Receives the number of results, unless there is a size.
  int32_t* length = nullptr;

  // The request for the first `keys` keys, which notes its length in `found`.
  Request For(int64_t keys, int32_t& found) const {
    Request exact = request;
    exact.keys.count = keys;
    if (keys == 0) exact.idx = {};
    if (key_count != nullptr && request.rows.even_length > 0) {
      exact.rows.count = keys / request.rows.even_length;
    }
    exact.allocate_results = [this, &found](int64_t count) {
      found = count;
      if (count == 0) return Results{};
      Results room = results;
      room.y_padding = request.has_size() ? 0 : request.keys.count - count;
      return room;
    };
    return exact;
  }
};

}  // namespace tf_unique

#endif  // KERNELS_CORE_BOUNDED_CALL_H_
