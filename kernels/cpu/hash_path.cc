// Hashing, in two stages that both stay in cache.
//
// A table of the input's prefix holds the keys that repeat most, with their
// final ids. All threads look the other words up in it, and for few distinct
// keys that is the only pass. Words that it lacks go on to partitions.h. A
// prefix that is unlike the rest wastes one lookup a key, and no more.

#include <algorithm>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/partitions.h"
#include "kernels/cpu/paths.h"
#include "kernels/cpu/word_table.h"

namespace tf_unique::cpu {
namespace {

// The table starts with room for this many words, which fits the L2 cache.
constexpr int64_t kExpectedWords = 1 << 12;

int64_t RoundToCells(int64_t keys) {
  return DivideUp(keys, Marks::kCellKeys) * Marks::kCellKeys;
}

// Writes the ids of the words from `prefix` on, and marks the absent ones.
void LookUpRest(const Context& context, const Words& words, int64_t prefix,
                const WordTable& table, const Marks& absent, int32_t* ids) {
  ForEachRange(context, words.count() - prefix,
               [&](int64_t begin, int64_t end) {
                 int32_t unwanted[kBlockKeys];
                 words.ForEachBlock(
                     prefix + begin, prefix + end,
                     [&](int64_t start, const uint64_t* block, int count) {
                       int32_t* found = ids ? ids + start : unwanted;
                       if (table.Find(block, count, found)) return;
                       absent.SetRange(start, count, [=](int64_t i) {
                         return found[i] == WordTable::kAbsent;
                       });
                     });
               });
}

}  // namespace

Groups GroupByHashing(const Context& context, const Words& words,
                      int32_t* ids) {
  const Tuning& tuning = context.tuning;
  const int64_t count = words.count();
  const int64_t prefix =
      count <= tuning.max_single_table_keys
          ? count
          : std::min(count,
                     RoundToCells(std::clamp(count / tuning.keys_per_prefix_key,
                                             tuning.min_prefix_keys,
                                             tuning.max_prefix_keys)));
  WordTable table(context, tuning.hash);
  table.Reset(prefix, kExpectedWords);
  // The last quarter shows how often a word is found.
  const int64_t trial = prefix / 4;
  table.Insert(words, 0, prefix - trial, ids);
  const int64_t size_before_trial = table.size();
  table.Insert(words, prefix - trial, prefix, ids);
  if (prefix == count) return std::move(table).ToGroups();

  const int64_t hits = trial - (table.size() - size_before_trial);
  if (hits < tuning.min_prefix_hit_rate * trial) {
    return GroupByPartitions(context, words, nullptr, 0, ids);
  }

  Marks absent(context, count);
  LookUpRest(context, words, prefix, table, absent, ids);
  if (absent.Count(context) == 0) return std::move(table).ToGroups();
  Groups groups = GroupByPartitions(context, words, &absent, table.size(), ids);
  std::copy_n(table.first(), table.size(), groups.first.data());
  return groups;
}

}  // namespace tf_unique::cpu
