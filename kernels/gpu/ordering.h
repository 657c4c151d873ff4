// The order of the results. Only one key of each group is ever sorted.

#ifndef KERNELS_GPU_ORDERING_H_
#define KERNELS_GPU_ORDERING_H_

#include <cstdint>

#include "kernels/gpu/sort_path.h"

namespace tf_unique::gpu {

struct Groups {
  // The host knows only this bound, unless it has waited for the count.
  int64_t capacity;
  const int32_t* count;
  const int32_t* first;  // Each group's first position, in ascending order.
  const int32_t* order;  // The group of each result, or null for the same.

  TFU_HOST_DEVICE int64_t OfResult(int64_t result) const {
    return order == nullptr ? result : order[result];
  }
};

// Returns the groups in ascending order, and then the unused capacity. Groups
// that tie, as NaNs do, keep their order.
template <typename Backend>
Buffer<int32_t> SortGroups(const Backend& backend, KeyView view, Words words,
                           Groups groups) {
  if (words.are_exact) {
    const auto word_of = [=] TFU_HOST_DEVICE(int64_t group) {
      return group < *groups.count ? words[groups.first[group]]
                                   : words.max_word;
    };
    const uint64_t max_word = words.max_word;
    if (max_word <= UINT32_MAX) {
      return SortByWord<uint32_t>(backend, groups.capacity, max_word, word_of)
          .items;
    }
    return SortByWord<uint64_t>(backend, groups.capacity, max_word, word_of)
        .items;
  }
  Buffer<int32_t> buffer(backend.memory, groups.capacity);
  int32_t* order = buffer.data();
  backend.ForEach(groups.capacity,
                  [=] TFU_HOST_DEVICE(int64_t i) { order[i] = i; });
  backend.StableSort(
      groups.capacity, order, [=] TFU_HOST_DEVICE(int32_t a, int32_t b) {
        // Unsigned, in case a sort compares the idle end of its last tile.
        const uint32_t left = a, right = b, count = *groups.count;
        if (left >= count || right >= count) return left < right;
        return view.Less(groups.first[a], groups.first[b]);
      });
  return buffer;
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_ORDERING_H_
