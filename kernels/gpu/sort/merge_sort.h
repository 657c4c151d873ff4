// A stable merge sort for items that take long to compare. Unlike CUB's, it can
// have a whole warp make each comparison, and it inlines the comparison twice
// and not hundreds of times.

#ifndef KERNELS_GPU_SORT_MERGE_SORT_H_
#define KERNELS_GPU_SORT_MERGE_SORT_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kernels/core/memory.h"
#include "kernels/gpu/runtime/warp.h"

namespace tf_unique::gpu {

// Merges each two neighbouring runs of `run` sorted items. A thread or a warp
// writes a short piece, and finds its inputs by the binary search of Merge
// Path.
template <bool kByWarp, typename Backend, typename Less>
void MergeRuns(const Backend& backend, int64_t count, int64_t run,
               const int32_t* from, int32_t* to, Less less) {
  const int64_t piece = std::min<int64_t>(2 * run, 16);
  const auto merge = [=] TFU_HOST_DEVICE(int64_t number) {
    const int64_t start = number * piece, begin = start & ~(2 * run - 1);
    const int64_t middle = begin + run < count ? begin + run : count;
    const int64_t end = middle + run < count ? middle + run : count;
    // The left run's item `left` meets the right run's item `sum - left`.
    const int64_t sum = start + middle;
    int64_t left = sum - end > begin ? sum - end : begin;
    for (int64_t high = start < middle ? start : middle; left < high;) {
      const int64_t probe = (left + high) / 2;
      if (less(from[sum - probe - 1], from[probe])) {
        high = probe;
      } else {
        left = probe + 1;
      }
    }
    int64_t right = sum - left;
    TFU_NO_UNROLL for (int64_t i = start; i < start + piece && i < end; ++i) {
      const bool takes_right =
          left == middle || (right < end && less(from[right], from[left]));
      const int32_t item = from[takes_right ? right++ : left++];
      if (!kByWarp || IsFirstInWarp()) to[i] = item;
    }
  };
  if constexpr (kByWarp) {
    backend.ForEachWarp(DivideUp(count, piece), merge);
  } else {
    backend.ForEach(DivideUp(count, piece), merge);
  }
}

// May replace `items` by another array.
template <bool kByWarp, typename Backend, typename Less>
void MergeSort(const Backend& backend, int64_t count, Buffer<int32_t>& items,
               Less less) {
  Buffer<int32_t> spare(backend.memory, count);
  for (int64_t run = 1; run < count; run *= 2) {
    MergeRuns<kByWarp>(backend, count, run, items.data(), spare.data(), less);
    std::swap(items, spare);
  }
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_SORT_MERGE_SORT_H_
