// An insert-only hash table, with linear probing, that numbers words in the
// order they arrive.
//
//   ids_    [ - 2 - - 0 - - 1 ]   by slot: an id, or empty
//   words_  [ - w0 w1 w2 ]        by id; an empty slot reads the dummy in front
//   first_  [ p0 p1 p2 ]          by id: where the word was first seen
//
// Slots are small, so the table can be kept sparse, and the first probe nearly
// always settles a word. slots.h does the probing. No word value is reserved.

#ifndef KERNELS_CPU_PATHS_WORD_TABLE_H_
#define KERNELS_CPU_PATHS_WORD_TABLE_H_

#include <cstdint>

#include "kernels/core/hash.h"
#include "kernels/core/memory.h"
#include "kernels/cpu/groups.h"
#include "kernels/cpu/paths/slots.h"
#include "kernels/cpu/runtime/context.h"
#include "kernels/cpu/words/words.h"

namespace tf_unique::cpu {

// Aligned so that tables of different threads share no cache line.
class alignas(64) WordTable {
 public:
  static constexpr int32_t kAbsent = Slots::kAbsent;

  WordTable(const Context& context, WordHash hash)
      : context_(context.Serial()), hash_(hash) {}

  // Empties the table with room for `expected` distinct words. It grows if
  // there are more. Its size and the block that is being inserted never exceed
  // `max_words`.
  void Reset(int64_t max_words, int64_t expected);

  // Writes the id of each of up to kBlockKeys words, giving new words the next
  // ids. Word i is at `positions[i]`, or if that is null at `start + i`.
  void Insert(const uint64_t* words, int count, int32_t start,
              const int32_t* positions, int32_t* idx);

  // The same for the range [begin, end) of `words`. `idx` is for all the words,
  // and may be null.
  void Insert(const Words& words, int64_t begin, int64_t end, int32_t* idx);

  // Writes the id of each of up to kBlockKeys words, or kAbsent, and returns
  // whether all were there. The table must not be empty. Threads may share it.
  bool Find(const uint64_t* words, int count, int32_t* idx) const;

  int64_t size() const { return size_; }
  const int32_t* first() const { return first_.data(); }

  // Returns its memory. Reset() makes it usable again.
  void Free();

  Groups ToGroups() && { return {size_, std::move(first_)}; }

 private:
  Slots slots() const;
  template <typename PositionOf>
  void Enter(int count, uint32_t* places, int32_t* idx, PositionOf position_of);
  void Reserve(int64_t words);
  void Rehash(int64_t words);

  Context context_;
  WordHash hash_;
  int64_t max_words_ = 0;
  int64_t insertions_ = 0;
  int64_t size_ = 0;
  bool repeats_are_common_ = false;  // In the last block.

  int64_t word_room_ = 0;
  Buffer<uint64_t> words_;
  Buffer<int32_t> first_;

  int slot_bits_ = 0;
  int64_t slot_room_ = 0;
  int64_t rehash_size_ = 0;  // The slots are too crowded beyond this size.
  Buffer<int32_t> ids_;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_PATHS_WORD_TABLE_H_
