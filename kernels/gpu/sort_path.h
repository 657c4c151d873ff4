// Sort-scan. A stable sort puts equal words side by side with their leader
// first, and a scan carries that leader along each run.

#ifndef KERNELS_GPU_SORT_PATH_H_
#define KERNELS_GPU_SORT_PATH_H_

#include <cstdint>

#include "kernels/gpu/words.h"

namespace tf_unique::gpu {

// The numbers 0 to `count - 1`, sorted stably by their words.
template <typename Word>
struct Sorted {
  Buffer<Word> words;
  Buffer<int32_t> items;
};

// Sorts only the bits that `max_word` has.
template <typename Word, typename Backend, typename WordOf>
Sorted<Word> SortByWord(const Backend& backend, int64_t count,
                        uint64_t max_word, WordOf word_of) {
  Sorted<Word> sorted{{backend.memory, count}, {backend.memory, count}};
  Word* words = sorted.words.data();
  int32_t* items = sorted.items.data();
  backend.ForEach(count, [=] TFU_HOST_DEVICE(int64_t i) {
    words[i] = static_cast<Word>(word_of(i));
    items[i] = static_cast<int32_t>(i);
  });
  if (max_word > 0) {
    backend.SortPairs(count, BitWidth(max_word), sorted.words, sorted.items);
  }
  return sorted;
}

template <typename Word, typename Backend>
void SortAndScan(const Backend& backend, Words unsorted, int32_t* leaders) {
  const Sorted<Word> sorted =
      SortByWord<Word>(backend, unsorted.count(), unsorted.max_word,
                       [=] TFU_HOST_DEVICE(int64_t i) { return unsorted[i]; });
  const Word* words = sorted.words.data();
  const int32_t* positions = sorted.items.data();
  backend.Scan(
      unsorted.count(),
      [=] TFU_HOST_DEVICE(int64_t i) -> int32_t {
        return i == 0 || words[i] != words[i - 1] ? positions[i] : -1;
      },
      [] TFU_HOST_DEVICE(int32_t a, int32_t b) { return b < 0 ? a : b; },
      [=] TFU_HOST_DEVICE(int64_t i, int32_t leader) {
        leaders[positions[i]] = leader;
      });
}

template <typename Backend>
void FindLeadersBySorting(const Backend& backend, const Words& words,
                          int32_t* leaders) {
  if (words.max_word <= UINT32_MAX) {
    SortAndScan<uint32_t>(backend, words, leaders);
  } else {
    SortAndScan<uint64_t>(backend, words, leaders);
  }
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_SORT_PATH_H_
