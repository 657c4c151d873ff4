#include "kernels/cpu/paths/word_table.h"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "kernels/cpu/paths/slot_hashes.h"
#include "kernels/cpu/runtime/bits.h"
#include "kernels/cpu/runtime/vectorize.h"

namespace tf_unique::cpu {
namespace {

// Any probe after the first is a mispredicted branch, so small tables are very
// sparse. Larger ones are denser, to stay in cache and within 16 bytes an
// insertion.
constexpr int64_t kSparseSlots = 1 << 15;

struct SlotsPerWord {
  int64_t when_small;
  int64_t when_large;
};
constexpr SlotsPerWord kAfterGrowing{16, 4};
constexpr SlotsPerWord kWhenFull{4, 2};

int64_t SlotsFor(int64_t words, SlotsPerWord slots) {
  const int64_t sparse = std::min(slots.when_small * words, kSparseSlots);
  return std::max({sparse, slots.when_large * words, int64_t{2}});
}

}  // namespace

// The table's arrays, as values that the compiler can keep in registers.
struct WordTable::Probe {
  // The first slot from `slot` on that holds `word` or is empty.
  uint32_t Seek(uint32_t slot, uint64_t word) const {
    while (slots[slot] != kAbsent && words[slots[slot]] != word) {
      slot = (slot + 1) & last_slot;
    }
    return slot;
  }

  uint32_t last_slot;
  int32_t* slots;
  uint64_t* words;
};

WordTable::Probe WordTable::FindHomes(const uint64_t* words, int count,
                                      uint32_t* homes) const {
  HashToSlots(context_.tuning, hash_, slot_bits_, words, count, homes);
  return {static_cast<uint32_t>(LowBits(slot_bits_)), slots_.data(),
          &words_[1]};
}

void WordTable::Reset(int64_t max_words, int64_t expected) {
  max_words_ = max_words;
  size_ = 0;
  Rehash(std::min(max_words, expected));
}

void WordTable::Rehash(int64_t words) {
  const int64_t limit = SlotsFor(max_words_, kWhenFull);
  slot_bits_ = BitWidth(std::min(SlotsFor(words, kAfterGrowing), limit) - 1);
  const int64_t count = int64_t{1} << slot_bits_;
  rehash_size_ = count >= limit ? INT64_MAX : count / 4;
  if (count > slot_room_) {
    slots_ = {};  // Freed first: the words alone rebuild the table.
    slots_ = context_.Allocate<int32_t>(count);
    slot_room_ = count;
  }
  std::memset(slots_.data(), kAbsent, count * sizeof(int32_t));
  uint32_t homes[kBlockKeys];
  for (int64_t start = 0; start < size_; start += kBlockKeys) {
    const uint64_t* block = &words_[1 + start];
    const int block_count = std::min<int64_t>(kBlockKeys, size_ - start);
    const Probe probe = FindHomes(block, block_count, homes);
    for (int i = 0; i < block_count; ++i) {
      probe.slots[probe.Seek(homes[i], block[i])] = start + i;
    }
  }
}

void WordTable::Reserve(int64_t words) {
  if (words > word_room_) {
    // Near the limit, grow straight to it, so that two large arrays never
    // coexist.
    const int64_t room = 16 * words > max_words_ ? max_words_ : 4 * words;
    auto new_words = context_.Allocate<uint64_t>(1 + room);
    auto new_first = context_.Allocate<int32_t>(room);
    new_words[0] = 0;
    if (size_ > 0) std::copy_n(&words_[1], size_, &new_words[1]);
    std::copy_n(first_.data(), size_, new_first.data());
    words_ = std::move(new_words);
    first_ = std::move(new_first);
    word_room_ = room;
  }
  if (words > rehash_size_) Rehash(2 * words);
}

void WordTable::Insert(const uint64_t* words, int count, int32_t position,
                       const uint16_t* offsets, int32_t* idx) {
  assert(count <= kBlockKeys && size_ + count <= max_words_);
  Reserve(size_ + count);
  uint32_t homes[kBlockKeys];
  const Probe probe = FindHomes(words, count, homes);
  const auto insert = [=, &homes, first = first_.data()](int64_t size,
                                                         auto offset) {
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t word = words[i];
      // Written as if new. It only stays if the size goes up.
      probe.words[size] = word;
      first[size] = position + offset(i);
      int32_t* slot = &probe.slots[homes[i]];
      // `held == kAbsent ? size : held`, in a form that compiles to no branch.
      const auto id_of = [size](int64_t held) {
        return held + (held >> 63 & (size + 1));
      };
      int64_t held = *slot;
      if (__builtin_expect(probe.words[id_of(held)] != word, false)) {
        slot = &probe.slots[probe.Seek((homes[i] + 1) & probe.last_slot, word)];
        held = *slot;
      }
      idx[i] = *slot = id_of(held);
      size -= held >> 63;
    }
    return size;
  };
  const Tuning& tuning = context_.tuning;
  size_ = offsets == nullptr
              ? Vectorized(tuning, insert, size_, [](int i) { return i; })
              : Vectorized(tuning, insert, size_,
                           [offsets](int64_t i) { return offsets[i]; });
}

void WordTable::Insert(const Words& words, int64_t begin, int64_t end,
                       int32_t* idx) {
  int32_t unwanted[kBlockKeys];
  words.ForEachBlock(
      begin, end, [&](int64_t start, const uint64_t* block, int count) {
        Insert(block, count, start, nullptr, idx ? idx + start : unwanted);
      });
}

bool WordTable::Find(const uint64_t* words, int count, int32_t* idx) const {
  assert(count <= kBlockKeys && size_ > 0);
  uint32_t homes[kBlockKeys];
  const Probe probe = FindHomes(words, count, homes);
  return Vectorized(context_.tuning, [=, &homes] {
    // Loads alone in this loop, and vector instructions in those that follow.
    uint64_t held[kBlockKeys];
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) {
      held[i] = probe.words[idx[i] = probe.slots[homes[i]]];
    }
    ForEachWhere(
        count,
        [&](int64_t i) { return (held[i] != words[i]) & (idx[i] != kAbsent); },
        [&](int64_t i) {
          idx[i] = probe.slots[probe.Seek((homes[i] + 1) & probe.last_slot,
                                          words[i])];
        });
    int32_t all_bits = 0;
    for (int i = 0; i < count; ++i) all_bits |= idx[i];
    return all_bits >= 0;
  });
}

}  // namespace tf_unique::cpu
