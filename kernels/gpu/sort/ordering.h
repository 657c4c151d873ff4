// Puts groups in ascending order. Only one key of each group is sorted.

#ifndef KERNELS_GPU_SORT_ORDERING_H_
#define KERNELS_GPU_SORT_ORDERING_H_

#include <cstdint>

#include "kernels/gpu/groups.h"
#include "kernels/gpu/sort/merge_sort.h"
#include "kernels/gpu/sort/radix_sort.h"
#include "kernels/gpu/words/words.h"

namespace tf_unique::gpu {

// Compares groups by their keys. Unused capacity comes last.
template <bool kByWarp>
struct GroupLess {
  TFU_HOST_DEVICE bool operator()(int32_t left, int32_t right) const {
    const int32_t count = *groups.count;
    if (left >= count || right >= count) return left < right;
    const int32_t a = groups.first[left], b = groups.first[right];
    if (view.rows.Of(a) != view.rows.Of(b)) return a < b;
    const auto compare = [&](int64_t chunk) {
      return view.Compare(a, b, chunk);
    };
    // Most keys differ at once, and then a warp need read no further.
    const int64_t alone = kByWarp ? 1 : view.chunks.per_key;
    TFU_NO_UNROLL for (int64_t chunk = 0; chunk < alone; ++chunk) {
      if (const int order = compare(chunk)) return order < 0;
    }
    return kByWarp && FirstNonzeroInWarp(view.chunks.per_key, compare) < 0;
  }

  KeyView view;
  Groups groups;
};

template <typename Backend>
Buffer<int32_t> SortGroupsByWord(const Backend& backend, Words words,
                                 Groups groups) {
  backend.tuning.paths.Note(Path::kOrderByWord);
  const auto word_of = [=] TFU_HOST_DEVICE(int64_t group) {
    return group < *groups.count ? words[groups.first[group]] : words.max_word;
  };
  const int bits = BitWidth(words.max_word);
  if (bits <= 32) {
    return SortByWord<uint32_t>(backend, groups.capacity, bits, word_of).items;
  }
  return SortByWord<uint64_t>(backend, groups.capacity, bits, word_of).items;
}

// Returns the groups in ascending order, and then the unused capacity. Groups
// that tie, as NaNs do, keep their order.
template <typename Backend>
Buffer<int32_t> SortGroups(const Backend& backend, const KeyView& view,
                           const Words& words, const Groups& groups) {
  if (words.are_exact) return SortGroupsByWord(backend, words, groups);
  Buffer<int32_t> buffer(backend.memory, groups.capacity);
  int32_t* order = buffer.data();
  backend.ForEach(groups.capacity,
                  [=] TFU_HOST_DEVICE(int64_t i) { order[i] = i; });
  if (view.chunks.per_key > backend.tuning.max_chunks_compared_alone) {
    backend.tuning.paths.Note(Path::kOrderByWarp);
    MergeSort<true>(backend, groups.capacity, buffer,
                    GroupLess<true>{view, groups});
  } else {
    backend.tuning.paths.Note(Path::kOrderByThread);
    MergeSort<false>(backend, groups.capacity, buffer,
                     GroupLess<false>{view, groups});
  }
  return buffer;
}

// Replaces each id by its group's place in `groups.order`.
template <typename Backend>
void Renumber(const Backend& backend, Groups groups, int64_t keys,
              IndexArray idx) {
  const Buffer<int32_t> buffer(backend.memory, groups.capacity);
  int32_t* places = buffer.data();
  backend.ForEach(groups.capacity, [=] TFU_HOST_DEVICE(int64_t i) {
    places[groups.order[i]] = i;
  });
  backend.ForEach(
      keys, [=] TFU_HOST_DEVICE(int64_t i) { idx.Set(i, places[idx.Get(i)]); });
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_SORT_ORDERING_H_
