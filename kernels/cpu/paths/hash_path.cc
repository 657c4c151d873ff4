// Hashing, in two stages that both stay in cache.
//
// A table of the input's prefix holds the keys that repeat most, with their
// final ids. All threads look the other words up in it, and for few distinct
// keys that is the only pass. Words that it lacks go on to partitions.h. A
// prefix that is unlike the rest wastes one probe a key, and no more.

#include <algorithm>
#include <atomic>
#include <utility>

#include "kernels/cpu/paths/partitions.h"
#include "kernels/cpu/paths/paths.h"
#include "kernels/cpu/paths/word_table.h"
#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {
namespace {

// The table starts with room for this many words, which fits the L2 cache.
constexpr int64_t kExpectedWords = 1 << 10;

// Writes the ids of the words from `prefix` on, and marks the absent ones.
// Returns whether there are any.
bool FindRest(const Context& context, const Words& words, int64_t prefix,
              const WordTable& table, const Marks& absent, int32_t* idx) {
  std::atomic<bool> has_absent{false};
  ForEachRange(context, words.count() - prefix,
               [&](int64_t begin, int64_t end) {
                 int32_t unwanted[kBlockKeys];
                 words.ForEachBlock(
                     prefix + begin, prefix + end,
                     [&](int64_t start, const uint64_t* block, int count) {
                       int32_t* found = idx ? idx + start : unwanted;
                       if (table.Find(block, count, found)) return;
                       if (!has_absent) has_absent = true;
                       absent.SetRange(start, count, [=](int64_t i) {
                         return found[i] == WordTable::kAbsent;
                       });
                     });
               });
  return has_absent;
}

}  // namespace

int64_t PrefixKeys(const Context& context, int64_t keys, int64_t work_of_key) {
  const Tuning& tuning = context.tuning;
  const int64_t least = DivideUp(tuning.min_prefix_keys, work_of_key);
  const int64_t share =
      keys / std::max(tuning.keys_per_prefix_key,
                      tuning.keys_per_prefix_key_and_thread * context.threads);
  return std::min(
      keys, RoundToCells(std::clamp(share, least, tuning.max_prefix_keys)));
}

Groups GroupByHashing(const Context& context, const Words& words,
                      int32_t* idx) {
  const Tuning& tuning = context.tuning;
  const int64_t count = words.count();
  const bool is_alone = context.threads == 1;
  const bool is_small = count <= (is_alone ? tuning.max_lone_table_keys
                                           : tuning.max_single_table_keys);
  int64_t prefix = is_small ? count : PrefixKeys(context, count);
  // The last quarter shows how often a word is found.
  const int64_t trial = RoundToCells(prefix / 4 + 1);
  // While it pays, the prefix grows up to here.
  const int64_t waiting =
      is_alone ? 0 : tuning.keys_per_prefix_key_and_thread * context.threads;
  const int64_t longest = count / std::max<int64_t>(waiting, 1);
  WordTable table(context, tuning.hash);
  const int64_t most_words = std::min(longest, tuning.max_table_words) + trial;
  table.Reset(std::min(count, std::max(prefix, most_words)), kExpectedWords);
  const auto hit_rate_of = [&](int64_t begin, int64_t end) {
    const int64_t size_before = table.size();
    table.Insert(words, begin, end, idx);
    return 1 - static_cast<double>(table.size() - size_before) / (end - begin);
  };
  const int64_t trial_start =
      is_small ? 0 : std::max<int64_t>(prefix - trial, 0);
  table.Insert(words, 0, trial_start, idx);
  double hit_rate = hit_rate_of(trial_start, prefix);
  // size / hit_rate estimates the distinct words, if they are uniform.
  while (prefix < longest && table.size() < hit_rate * tuning.max_table_words &&
         (is_alone || hit_rate < tuning.enough_prefix_hit_rate)) {
    tuning.paths.Note(Path::kLongPrefix);
    const int64_t begin =
        std::exchange(prefix, std::min(count, prefix + trial));
    hit_rate = hit_rate_of(begin, prefix);
  }
  if (prefix == count) {
    tuning.paths.Note(Path::kSingleTable);
    return std::move(table).ToGroups();
  }
  if (hit_rate < tuning.min_prefix_hit_rate) {
    tuning.paths.Note(Path::kPartitions);
    table.Free();
    return GroupByPartitions(context, words, nullptr, 0, idx);
  }

  Marks absent(context, count);
  if (!FindRest(context, words, prefix, table, absent, idx)) {
    tuning.paths.Note(Path::kPrefixTable);
    return std::move(table).ToGroups();
  }
  tuning.paths.Note(Path::kPrefixTableAndPartitions);
  absent.Count(context);
  Groups groups = GroupByPartitions(context, words, &absent, table.size(), idx);
  std::copy_n(table.first(), table.size(), groups.first.data());
  return groups;
}

}  // namespace tf_unique::cpu
