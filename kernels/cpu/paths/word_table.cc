#include "kernels/cpu/paths/word_table.h"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "kernels/cpu/runtime/vectorize.h"

namespace tf_unique::cpu {
namespace {

// Any probe after the first is slower, so small tables are very sparse. Larger
// ones are denser, to stay in cache and within 16 bytes an insertion.
constexpr int64_t kSparseSlots = 1 << 15;

// The words start one cache line in, which keeps copies of whole blocks
// aligned.
constexpr int64_t kFront = 8;

// Settling the repeats first pays if fewer than one key in this many is new.
constexpr int64_t kKeysPerNewWord = 2;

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

Slots WordTable::slots() const {
  return {ids_.data(), &words_[kFront],
          static_cast<uint32_t>(LowBits(slot_bits_)), hash_, &context_.tuning};
}

void WordTable::Reset(int64_t max_words, int64_t expected) {
  max_words_ = max_words;
  insertions_ = size_ = 0;
  Rehash(std::min(max_words, expected));
}

void WordTable::Free() {
  size_ = word_room_ = slot_room_ = 0;
  words_ = {};
  first_ = {};
  ids_ = {};
}

void WordTable::Rehash(int64_t words) {
  const int64_t limit = SlotsFor(max_words_, kWhenFull);
  slot_bits_ = BitWidth(std::min(SlotsFor(words, kAfterGrowing), limit) - 1);
  const int64_t count = int64_t{1} << slot_bits_;
  rehash_size_ = count >= limit ? INT64_MAX : count / 4;
  if (count > slot_room_) {
    ids_ = {};  // Freed first: the words alone rebuild the table.
    ids_ = context_.Allocate<int32_t>(count);
    slot_room_ = count;
  }
  std::memset(ids_.data(), kAbsent, count * sizeof(int32_t));
  uint32_t places[kBlockKeys];
  int32_t unwanted[kBlockKeys];
  for (int64_t start = 0; start < size_; start += kBlockKeys) {
    const int block_count = std::min<int64_t>(kBlockKeys, size_ - start);
    slots().Hash(&words_[kFront + start], block_count, places);
    slots().Claim(start, block_count, places, unwanted);
  }
}

void WordTable::Reserve(int64_t words) {
  if (words > word_room_) {
    // Near the limit, grow straight to it, so that two large arrays never
    // coexist.
    const int64_t room = 16 * words > max_words_ ? max_words_ : 4 * words;
    auto new_words = context_.Allocate<uint64_t>(kFront + room);
    auto new_first = context_.Allocate<int32_t>(room);
    new_words[kFront - 1] = 0;
    if (size_ > 0) std::copy_n(&words_[kFront], size_, &new_words[kFront]);
    std::copy_n(first_.data(), size_, new_first.data());
    words_ = std::move(new_words);
    first_ = std::move(new_first);
    word_room_ = room;
  }
  // If nearly all words have been new, expect that to go on.
  if (words > rehash_size_)
    Rehash(8 * size_ > 7 * insertions_ ? max_words_ : 2 * words);
}

// The words lie after the last id, as if all were new. Those that are not leave
// gaps, which are closed afterwards.
template <typename PositionOf>
void WordTable::Enter(int count, uint32_t* places, int32_t* idx,
                      PositionOf position_of) {
  const Slots slots = this->slots();
  slots.Claim(size_, count, places, idx);
  size_ = Vectorized(context_.tuning, [=, first = first_.data(),
                                       start = static_cast<int32_t>(size_)] {
    int32_t repeats = 0;
    for (int i = 0; i < count; ++i) repeats |= idx[i] ^ (start + i);
    if (repeats == 0) {
      for (int64_t i = 0; i < count; ++i) first[start + i] = position_of(i);
      return int64_t{start} + count;
    }
    int64_t size = start;
    for (int64_t i = 0; i < count; ++i) {
      // Branchless: the next word overwrites this unless the size goes up.
      slots.words[size] = slots.words[start + i];
      first[size] = position_of(i);
      // A repeat finds its final id in the slot. A new word finds a higher one.
      int32_t& slot = slots.ids[places[i]];
      const bool is_new = idx[i] == start + i;
      idx[i] = slot = std::min<int32_t>(slot, size);
      size += is_new;
    }
    return size;
  });
}

void WordTable::Insert(const uint64_t* words, int count, int32_t start,
                       const int32_t* positions, int32_t* idx) {
  assert(count <= kBlockKeys && size_ + count <= max_words_);
  Reserve(size_ + count);
  const int64_t size_before = size_;
  const Slots slots = this->slots();
  uint64_t* entering = slots.words + size_;
  uint32_t places[kBlockKeys];
  slots.Hash(words, count, places);
  const auto position_of = [=](int64_t i) -> int32_t {
    return positions != nullptr ? positions[i] : start + i;
  };
  if (repeats_are_common_) {
    Unsettled open;
    slots.Look(words, count, places, idx, Leave::kCollisionsAndEmpties, open);
    const int32_t* which = open.which;
    for (int i = 0; i < open.count; ++i) {
      entering[i] = words[which[i]];
      places[i] = places[which[i]];
    }
    int32_t ids[kBlockKeys];
    Enter(open.count, places, ids,
          [=](int64_t i) { return position_of(which[i]); });
    for (int i = 0; i < open.count; ++i) idx[which[i]] = ids[i];
  } else {
    std::copy_n(words, count, entering);
    Enter(count, places, idx, position_of);
  }
  repeats_are_common_ = kKeysPerNewWord * (size_ - size_before) < count;
  insertions_ += count;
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
  uint32_t places[kBlockKeys];
  slots().Hash(words, count, places);
  slots().Find(words, count, places, idx);
  return Vectorized(context_.tuning, [=] {
    int32_t all_bits = 0;
    for (int i = 0; i < count; ++i) all_bits |= idx[i];
    return all_bits >= 0;
  });
}

}  // namespace tf_unique::cpu
