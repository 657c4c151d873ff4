// Sorts numbered items by a word each.

#ifndef KERNELS_GPU_SORT_RADIX_SORT_H_
#define KERNELS_GPU_SORT_RADIX_SORT_H_

#include <cstdint>

#include "kernels/core/memory.h"
#include "kernels/core/portability.h"

namespace tf_unique::gpu {

// The numbers 0 to `count - 1`, sorted stably by their words.
template <typename Word>
struct Sorted {
  Buffer<Word> words;
  Buffer<int32_t> items;
};

// Words have at most `bits` bits.
template <typename Word, typename Backend, typename WordOf>
Sorted<Word> SortByWord(const Backend& backend, int64_t count, int bits,
                        WordOf word_of) {
  Sorted<Word> sorted{{backend.memory, count}, {backend.memory, count}};
  Word* words = sorted.words.data();
  int32_t* items = sorted.items.data();
  backend.ForEach(count, [=] TFU_HOST_DEVICE(int64_t i) {
    words[i] = static_cast<Word>(word_of(i));
    items[i] = static_cast<int32_t>(i);
  });
  if (bits > 0) backend.SortPairs(count, bits, sorted.words, sorted.items);
  return sorted;
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_SORT_RADIX_SORT_H_
