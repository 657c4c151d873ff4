#include "kernels/cpu/key_table/id_table.h"

#include <algorithm>

namespace tf_unique::cpu {
namespace {

// So a word has 3 to 6 slots, and the first probe settles most of them.
constexpr int64_t kFewestSlotsAWord = 3;
constexpr int64_t kMostCachedSlots = 1 << 18;
constexpr int kMaxSlotBits = 32;

}  // namespace

void IdTable::Reserve(const Context& context, int64_t words) {
  if (words == 0) return;
  words_.Reserve(context, 1 + size_, 1 + words);
  words_[0] = 0;
  const int bits = BitWidth(kFewestSlotsAWord * words - 1);
  const int64_t slot_count = int64_t{1} << std::min(bits, kMaxSlotBits);
  if (slot_count <= slot_count_) return;
  ids_ = context.Allocate<int32_t>(slot_count);
  slot_count_ = slot_count;
  Fill(context, ids_.data(), slot_count, kAbsent);
  Enter(context, 0, size_);
}

void IdTable::Find(const uint64_t* words, int count, int32_t* idx) const {
  if (size_ == 0) {
    std::fill_n(idx, count, kAbsent);
    return;
  }
  const Slots view = slots();
  uint32_t places[kBlockKeys];
  view.Hash(words, count, places);
  if (slot_count_ > kMostCachedSlots) view.Prefetch(count, places);
  view.Find(words, count, places, idx);
}

Slots IdTable::slots() const {
  return {ids_.data(), words_.data() + 1,
          static_cast<uint32_t>(slot_count_ - 1), tuning_.hash, &tuning_};
}

// Which slot a word gets depends on the threads, and changes no result.
void IdTable::Enter(const Context& context, int64_t begin, int64_t end) {
  const Slots view = slots();
  const bool is_shared = context.For(end - begin).threads > 1;
  ForEachBlock(context, end - begin, 1, [=](int64_t offset, int count) {
    uint32_t places[kBlockKeys];
    view.Hash(view.words + begin + offset, count, places);
    if (is_shared) return view.EnterAtomically(begin + offset, count, places);
    view.Enter(begin + offset, count, places);
  });
}

}  // namespace tf_unique::cpu
