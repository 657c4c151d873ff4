// Sort-scan. A stable sort puts equal words side by side with their leader
// first, and a scan carries that leader along each run.
//
// A long word is sorted by a digest, a 32-bit hash of it, which takes half the
// passes and two thirds of the bytes in each. The few keys that a digest puts
// with the wrong leader are grouped again in a small table.

#ifndef KERNELS_GPU_PATHS_SORT_PATH_H_
#define KERNELS_GPU_PATHS_SORT_PATH_H_

#include <cstdint>

#include "kernels/gpu/paths/table_paths.h"
#include "kernels/gpu/sort/radix_sort.h"

namespace tf_unique::gpu {

// Links each key to the first one with the same `word_of(key)`.
template <typename Backend, typename WordOf>
void SortAndScan(const Backend& backend, int64_t keys, int bits, WordOf word_of,
                 uint32_t* links) {
  const auto sorted = SortByWord<uint32_t>(backend, keys, bits, word_of);
  const uint32_t* words = sorted.words.data();
  const int32_t* positions = sorted.items.data();
  backend.Scan(
      keys,
      [=] TFU_HOST_DEVICE(int64_t i) -> int32_t {
        return i == 0 || words[i] != words[i - 1] ? positions[i] : -1;
      },
      [] TFU_HOST_DEVICE(int32_t a, int32_t b) { return b < 0 ? a : b; },
      [=] TFU_HOST_DEVICE(int64_t i) {
        return reinterpret_cast<int32_t*>(&links[positions[i]]);
      });
}

// The keys that differ from their leaders.
template <typename Backend>
MarkArray MarkSuspects(const Backend& backend, const KeyView& view, Words words,
                       const Leaders& leaders) {
  const uint32_t* links = leaders.links.of_key;
  if (!words.are_exact) {
    return MarkDifferences(backend, view,
                           [=] TFU_HOST_DEVICE(int64_t i) { return links[i]; });
  }
  const Marks marks = leaders.marks.view();
  MarkArray suspects(backend.memory, words.count());
  suspects.SetWhere(backend, [=] TFU_HOST_DEVICE(int64_t i) {
    return !marks.Has(i) && words[i] != words[links[i]];
  });
  return suspects;
}

// Only the device knows how many suspects there are. So it sizes the table, and
// each suspect clears two slots.
template <typename Backend>
void Regroup(const Backend& backend, KeyView view, Words words,
             const MarkArray& suspects, const Leaders& leaders) {
  suspects.Count(backend);
  const Marks marks = suspects.view();
  const Buffer<uint32_t> slots(backend.memory, 2 * words.count());
  const Table table{slots.data(), leaders.marks.view(),
                    PositionMask(words.count()), backend.tuning.hash.Next()};
  uint32_t* links = leaders.links.of_key;
  suspects.ForEach(backend, [=] TFU_HOST_DEVICE(int64_t i) {
    uint32_t* pair = table.slots + 2 * int64_t{marks.Rank(i)};
    pair[0] = pair[1] = kEmptySlot;
  });
  suspects.ForEach(backend, [=] TFU_HOST_DEVICE(int64_t i) {
    Table sized = table;
    sized.large_size = 2u * *marks.total();
    links[i] = InsertSuspect(sized, view, words, i);
  });
  suspects.ForEach(backend, [=] TFU_HOST_DEVICE(int64_t i) {
    links[i] = table.slots[links[i]] & table.position_mask;
  });
}

template <typename Backend>
void FindLeadersBySorting(const Backend& backend, KeyView view, Words words,
                          const Leaders& leaders) {
  const int max_bits = backend.tuning.max_sorted_bits;
  const bool needs_digests = BitWidth(words.max_word) > max_bits;
  backend.tuning.paths.Note(needs_digests ? Path::kSortedDigests
                                          : Path::kSortedWords);
  const WordHash hash = backend.tuning.hash;
  uint32_t* links = leaders.links.of_key;
  SortAndScan(
      backend, words.count(),
      needs_digests ? max_bits : BitWidth(words.max_word),
      [=] TFU_HOST_DEVICE(int64_t i) {
        return needs_digests ? hash(words[i]) >> (64 - max_bits) : words[i];
      },
      links);
  leaders.marks.SetWhere(backend, [=] TFU_HOST_DEVICE(int64_t i) {
    return links[i] == i || (words.may_merge_nans && view.Differ(i, i));
  });
  if (!needs_digests) return;
  Regroup(backend, view, words, MarkSuspects(backend, view, words, leaders),
          leaders);
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_PATHS_SORT_PATH_H_
