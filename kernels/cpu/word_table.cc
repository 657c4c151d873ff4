#include "kernels/cpu/word_table.h"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/vectorize.h"

namespace tf_unique::cpu {
namespace {

constexpr uint32_t kEmpty = static_cast<uint32_t>(WordTable::kAbsent);

// Each second probe is a mispredicted branch, so small tables are very sparse.
// Larger ones are denser, to stay in cache.
int64_t SlotsFor(int64_t words) {
  constexpr int64_t kSparseSlots = 1 << 15;
  return std::max(4 * words, std::min(16 * words, kSparseSlots));
}

// The table's arrays, as values that the compiler can keep in registers.
struct Probe {
  uint32_t Home(uint64_t word) const { return hash(word) >> shift; }

  // The first slot from `slot` on that holds `word` or is empty.
  uint32_t Seek(uint32_t slot, uint64_t word) const {
    while (slots[slot] != kEmpty && words[slots[slot]] != word) {
      slot = (slot + 1) & (UINT64_MAX >> shift);
    }
    return slot;
  }

  WordHash hash;
  int shift;
  uint32_t* slots;
  uint64_t* words;
};

}  // namespace

void WordTable::Reset(int64_t max_words, int64_t expected) {
  max_words_ = max_words;
  size_ = 0;
  Rehash(std::min(max_words, expected));
}

void WordTable::Rehash(int64_t words) {
  // Rounded up, the limit keeps the slots within 16 bytes an inserted word.
  const int64_t limit = 2 * std::max<int64_t>(max_words_, 1);
  slot_bits_ = BitWidth(std::clamp<int64_t>(SlotsFor(words), 2, limit) - 1);
  const int64_t count = int64_t{1} << slot_bits_;
  rehash_size_ = count >= limit ? INT64_MAX : count / 4;
  if (count > slot_room_) {
    slots_ = {};  // Freed first: the words alone rebuild the table.
    slots_ = context_.Allocate<uint32_t>(count);
    slot_room_ = count;
  }
  std::memset(slots_.data(), 0xFF, count * sizeof(uint32_t));
  const Probe probe{hash_, 64 - slot_bits_, slots_.data(), words_.data()};
  for (int64_t id = 0; id < size_; ++id) {
    probe.slots[probe.Seek(probe.Home(words_[id]), words_[id])] = id;
  }
}

void WordTable::Reserve(int64_t words) {
  if (words > word_room_) {
    // A large step goes all the way, so old and new never both are large.
    const int64_t room = 16 * words > max_words_ ? max_words_ : 4 * words;
    auto new_words = context_.Allocate<uint64_t>(room);
    auto new_first = context_.Allocate<int32_t>(room);
    std::copy_n(words_.data(), size_, new_words.data());
    std::copy_n(first_.data(), size_, new_first.data());
    words_ = std::move(new_words);
    first_ = std::move(new_first);
    word_room_ = room;
  }
  if (words > rehash_size_) Rehash(2 * words);
}

void WordTable::Insert(const uint64_t* words, int count, int32_t position,
                       const uint16_t* offsets, int32_t* ids) {
  Reserve(size_ + count);
  const Probe probe{hash_, 64 - slot_bits_, slots_.data(), words_.data()};
  const auto insert = [=, first = first_.data()](uint32_t size, auto offset) {
    for (int i = 0; i < count; ++i) {
      const uint64_t word = words[i];
      // Written as if new. It only stays if the size goes up.
      probe.words[size] = word;
      first[size] = position + offset(i);
      uint32_t slot = probe.Home(word);
      uint32_t id = std::min(probe.slots[slot], size);
      if (__builtin_expect(probe.words[id] != word, false)) {
        slot = probe.Seek(slot, word);
        id = std::min(probe.slots[slot], size);
      }
      probe.slots[slot] = id;
      ids[i] = id;
      size += id == size;
    }
    return size;
  };
  const Tuning& tuning = context_.tuning;
  size_ = offsets == nullptr
              ? Vectorized(tuning, insert, size_, [](int i) { return i; })
              : Vectorized(tuning, insert, size_,
                           [offsets](int i) { return offsets[i]; });
}

void WordTable::Insert(const Words& words, int64_t begin, int64_t end,
                       int32_t* ids) {
  int32_t unwanted[kBlockKeys];
  words.ForEachBlock(
      begin, end, [&](int64_t start, const uint64_t* block, int count) {
        Insert(block, count, start, nullptr, ids ? ids + start : unwanted);
      });
}

bool WordTable::Find(const uint64_t* words, int count, int32_t* ids) const {
  const Probe probe{hash_, 64 - slot_bits_, slots_.data(), words_.data()};
  return Vectorized(context_.tuning, [=, last = uint32_t(size_ - 1)] {
    int32_t unsettled[kBlockKeys];
    int64_t unsettled_count = 0;
    for (int i = 0; i < count; ++i) {
      const uint32_t id = probe.slots[probe.Home(words[i])];
      ids[i] = id;
      unsettled[unsettled_count] = i;
      unsettled_count += probe.words[std::min(id, last)] != words[i];
    }
    // An empty home slot settles a word too: it is absent.
    int64_t displaced_count = 0;
    for (int64_t j = 0; j < unsettled_count; ++j) {
      const int i = unsettled[j];
      unsettled[displaced_count] = i;
      displaced_count += ids[i] != kAbsent;
    }
    bool all_found = displaced_count == unsettled_count;
    for (int64_t j = 0; j < displaced_count; ++j) {
      const int i = unsettled[j];
      ids[i] = probe.slots[probe.Seek(probe.Home(words[i]), words[i])];
      all_found &= ids[i] != kAbsent;
    }
    return all_found;
  });
}

}  // namespace tf_unique::cpu
