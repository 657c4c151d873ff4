// Hashing, in two stages that both stay in cache.
//
// A table of the input's prefix holds the keys that repeat most, with their
// final ids. All threads look the other words up in it, and for few distinct
// keys that is the only pass. Words that it lacks go on to partitions.h. A
// prefix that is unlike the rest wastes one lookup a key, and no more.

#include <algorithm>

#include "kernels/cpu/paths/partitions.h"
#include "kernels/cpu/paths/paths.h"
#include "kernels/cpu/paths/word_table.h"
#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {
namespace {

// The table starts with room for this many words, which fits the L2 cache.
constexpr int64_t kExpectedWords = 1 << 12;

int64_t RoundToCells(int64_t keys) {
  return DivideUp(keys, kCellKeys) * kCellKeys;
}

// Writes the ids of the words from `prefix` on, and marks the absent ones.
void LookUpRest(const Context& context, const Words& words, int64_t prefix,
                const WordTable& table, const Marks& absent, int32_t* idx) {
  ForEachRange(context, words.count() - prefix,
               [&](int64_t begin, int64_t end) {
                 int32_t unwanted[kBlockKeys];
                 words.ForEachBlock(
                     prefix + begin, prefix + end,
                     [&](int64_t start, const uint64_t* block, int count) {
                       int32_t* found = idx ? idx + start : unwanted;
                       if (table.Find(block, count, found)) return;
                       absent.SetRange(start, count, [=](int64_t i) {
                         return found[i] == WordTable::kAbsent;
                       });
                     });
               });
}

}  // namespace

Groups GroupByHashing(const Context& context, const Words& words,
                      int32_t* idx) {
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
  table.Insert(words, 0, prefix - trial, idx);
  const int64_t size_before_trial = table.size();
  table.Insert(words, prefix - trial, prefix, idx);
  if (prefix == count) {
    tuning.paths.Note(Path::kSingleTable);
    return std::move(table).ToGroups();
  }

  const int64_t hits = trial - (table.size() - size_before_trial);
  if (hits < tuning.min_prefix_hit_rate * trial) {
    tuning.paths.Note(Path::kPartitions);
    return GroupByPartitions(context, words, nullptr, 0, idx);
  }

  Marks absent(context, count);
  LookUpRest(context, words, prefix, table, absent, idx);
  if (absent.Count(context) == 0) {
    tuning.paths.Note(Path::kPrefixTable);
    return std::move(table).ToGroups();
  }
  tuning.paths.Note(Path::kPrefixTableAndPartitions);
  Groups groups = GroupByPartitions(context, words, &absent, table.size(), idx);
  std::copy_n(table.first(), table.size(), groups.first.data());
  return groups;
}

}  // namespace tf_unique::cpu
