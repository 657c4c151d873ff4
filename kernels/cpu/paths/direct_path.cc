// Words from a small range index an array, with no hash and no probing.

#include "kernels/cpu/paths/paths.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/runtime/read_ahead.h"

namespace tf_unique::cpu {
namespace {

constexpr uint32_t kUnseen = UINT32_MAX;

// One pass, in which a slot holds its word's id.
Groups AddressAlone(const Context& context, const Words& words, uint32_t* slots,
                    int32_t* idx) {
  const int64_t most = std::min<int64_t>(words.count(), words.span() + 1);
  Groups groups{0, context.Allocate<int32_t>(most)};
  int32_t unwanted[kBlockKeys];
  words.ForEachBlock(
      0, words.count(), [&](int64_t start, const uint64_t* block, int count) {
        Vectorized(context.tuning, [&, block, count, slots, base = words.base(),
                                    found = idx ? idx + start : unwanted] {
          ForEachReadingAhead(block, count, [=](int64_t i) {
            found[i] = slots[block[i] - base];
          });
          ForEachWhere(
              count, [=](int64_t i) { return found[i] < 0; },
              [&](int64_t i) {
                uint32_t& slot = slots[block[i] - base];
                if (slot == kUnseen) {
                  slot = groups.count++;
                  groups.first[slot] = start + i;
                }
                found[i] = slot;
              });
        });
      });
  return groups;
}

// Two passes. A slot holds its word's leader, and then its id.
Groups AddressTogether(const Context& context, const Words& words,
                       uint32_t* slots, int32_t* idx) {
  const uint64_t base = words.base();
  const int64_t slot_count = words.span() + 1;
  ForEachRange(context, words.count(), [=, &words](int64_t begin, int64_t end) {
    words.ForEachBlock(
        begin, end, [=](int64_t start, const uint64_t* block, int count) {
          uint32_t held[kBlockKeys];
          ForEachReadingAhead(block, count, [&](int64_t i) {
            held[i] =
                __atomic_load_n(&slots[block[i] - base], __ATOMIC_RELAXED);
          });
          ForEachWhere(
              count, [&](int64_t i) { return uint32_t(start + i) < held[i]; },
              [=](int64_t i) {
                LowerAtomically(&slots[block[i] - base], start + i);
              });
        });
  });
  Marks leaders(context, words.count());
  ForEachIndex(context, slot_count, [&leaders, slots](int64_t slot) {
    if (slots[slot] != kUnseen) leaders.SetAtomically(slots[slot]);
  });
  leaders.Count(context);
  if (idx != nullptr) {
    ForEachIndex(context, slot_count, [&leaders, slots](int64_t slot) {
      if (slots[slot] != kUnseen) slots[slot] = leaders.Rank(slots[slot]);
    });
    ForEachRange(
        context, words.count(), [=, &words](int64_t begin, int64_t end) {
          words.ForEachBlock(
              begin, end, [=](int64_t start, const uint64_t* block, int count) {
                ForEachReadingAhead(block, count, [=](int64_t i) {
                  idx[start + i] = slots[block[i] - base];
                });
              });
        });
  }
  return leaders.ToGroups(context);
}

}  // namespace

Groups GroupByAddress(const Context& context, const Words& words,
                      int32_t* idx) {
  const auto slots = context.Allocate<uint32_t>(words.span() + 1);
  Fill(context, slots.data(), words.span() + 1, kUnseen);
  const Tuning& tuning = context.tuning;
  const bool sharing_pays =
      context.threads >= tuning.min_shared_direct_threads &&
      words.count() >= tuning.min_shared_direct_keys;
  tuning.paths.Note(sharing_pays ? Path::kSharedDirectTable
                                 : Path::kLoneDirectTable);
  return sharing_pays ? AddressTogether(context, words, slots.data(), idx)
                      : AddressAlone(context, words, slots.data(), idx);
}

}  // namespace tf_unique::cpu
