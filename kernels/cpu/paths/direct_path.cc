// Words from a small range index an array, with no hash and no probing.

#include "kernels/cpu/paths/paths.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/runtime/read_ahead.h"

namespace tf_unique::cpu {
namespace {

constexpr uint32_t kUnseen = UINT32_MAX;

// One pass, in which a slot holds its word's id. While new words are rare, all
// threads look up a round of words, and the calling thread adds the new ones.
Groups AddressInOrder(const Context& context, const Words& words,
                      uint32_t* slots, int32_t* idx) {
  const Tuning& tuning = context.tuning;
  const int64_t count = words.count();
  const uint64_t base = words.base();
  const int64_t most = std::min<int64_t>(count, words.span() + 1);
  Groups groups{0, context.Allocate<int32_t>(most)};
  const auto look_up = [=](const uint64_t* block, int length, int32_t* found) {
    ForEachReadingAhead(block, length,
                        [=](int64_t i) { found[i] = slots[block[i] - base]; });
  };
  const auto settle = [&, slots, base](uint64_t word, int64_t position) {
    uint32_t& slot = slots[word - base];
    if (slot == kUnseen) groups.first[slot = groups.count++] = position;
    return slot;
  };
  const auto address = [&](int64_t start, const uint64_t* block, int length) {
    int32_t unwanted[kBlockKeys];
    Vectorized(tuning, [=, found = idx ? idx + start : unwanted] {
      look_up(block, length, found);
      ForEachWhere(
          length, [=](int64_t i) { return found[i] < 0; },
          [=](int64_t i) { found[i] = settle(block[i], start + i); });
    });
  };

  const auto address_together = [&](int64_t begin, int64_t end) {
    tuning.paths.Note(Path::kDirectRounds);
    const Words round = words.Slice(begin, end);
    const Marks unseen(context, end - begin);
    ForEachBlock(context, end - begin, 1, [&](int64_t start, int length) {
      uint64_t buffer[kBlockKeys];
      int32_t unwanted[kBlockKeys];
      int32_t* found = idx ? idx + begin + start : unwanted;
      look_up(round.Read(start, length, buffer), length, found);
      unseen.SetRange(start, length, [=](int64_t i) { return found[i] < 0; });
    });
    unseen.ForEach(0, end - begin, [&](int64_t i) {
      const uint32_t id = settle(round[i], begin + i);
      if (idx != nullptr) idx[begin + i] = id;
    });
  };

  bool is_shared = false;
  for (int64_t begin = 0, end; begin < count; begin = end) {
    const int64_t before = groups.count;
    end = std::min(count, begin + (is_shared ? tuning.direct_round_keys
                                             : tuning.task_keys));
    if (is_shared) {
      address_together(begin, end);
    } else {
      words.ForEachBlock(begin, end, address);
    }
    is_shared =
        context.threads > 1 && count - end >= tuning.direct_round_keys &&
        (groups.count - before) * tuning.keys_per_new_word <= end - begin;
  }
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
                      : AddressInOrder(context, words, slots.data(), idx);
}

}  // namespace tf_unique::cpu
