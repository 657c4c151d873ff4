// The hash table of a KeyTable, from words to ids. Unlike a WordTable it
// outlives a call, and two ids may share a word when their hashes collide.

#ifndef KERNELS_CPU_KEY_TABLE_ID_TABLE_H_
#define KERNELS_CPU_KEY_TABLE_ID_TABLE_H_

#include <cstdint>

#include "kernels/cpu/key_table/growing_array.h"
#include "kernels/cpu/paths/slots.h"

namespace tf_unique::cpu {

class IdTable {
 public:
  static constexpr int32_t kAbsent = Slots::kAbsent;

  explicit IdTable(const Tuning& tuning) : tuning_(tuning) {}

  int64_t size() const { return size_; }
  // By id. Null until there is room for one.
  const uint64_t* words() const {
    return slot_count_ == 0 ? nullptr : words_.data() + 1;
  }

  // Makes room for so many words in all, in the memory of `context`. No other
  // method can fail.
  void Reserve(const Context& context, int64_t words);

  // Gives the next ids to `word_at(0)` and so on.
  template <typename WordAt>
  void Append(const Context& context, int64_t count, const WordAt& word_at) {
    if (count == 0) return;
    ForEachIndex(context, count, [word_at, to = &words_[1 + size_]](int64_t i) {
      to[i] = word_at(i);
    });
    Enter(context, size_, size_ + count);
    size_ += count;
  }

  // Writes an id that has each of up to kBlockKeys words, or kAbsent.
  void Find(const uint64_t* words, int count, int32_t* idx) const;

  // Returns the id that has `word` and passes `is_match`, or kAbsent.
  template <typename IsMatch>
  int32_t FindAmongEqual(uint64_t word, const IsMatch& is_match) const {
    const Slots view = slots();
    uint32_t slot;
    for (view.Hash(&word, 1, &slot);; slot = (slot + 1) & view.last_slot) {
      const int32_t id = view.ids[slot];
      if (id == kAbsent || (view.words[id] == word && is_match(id))) return id;
    }
  }

 private:
  Slots slots() const;
  void Enter(const Context& context, int64_t begin, int64_t end);

  const Tuning& tuning_;
  int64_t size_ = 0;
  int64_t slot_count_ = 0;
  Buffer<int32_t> ids_;
  GrowingArray<uint64_t> words_;  // An empty slot reads the dummy in front.
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_KEY_TABLE_ID_TABLE_H_
