// index_of for integer ids. Other keys are records, or go through unique.

#ifndef KERNELS_CORE_INDEX_OF_H_
#define KERNELS_CORE_INDEX_OF_H_

#include <cstdint>

#include "kernels/core/segments.h"

namespace tf_unique {

// Writes the first position in `keys` of each id in `x`, or -1. The x [9, 4, 7]
// and the keys [7, 5, 7, 9] give [3, -1, 0]. The two have one width, and at
// most kMaxKeys ids together.
struct IndexOfRequest {
  IndexArray x;
  int64_t count = 0;
  IndexArray keys;
  int64_t key_count = 0;
  IndexArray places;
  // If set, only so many keys count, and the rest is padding.
  const int32_t* true_key_count = nullptr;
};

}  // namespace tf_unique

#endif  // KERNELS_CORE_INDEX_OF_H_
