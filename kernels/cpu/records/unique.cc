#include "kernels/cpu/records/unique.h"

#include <algorithm>
#include <atomic>

#include "kernels/cpu/outputs/outputs.h"
#include "kernels/cpu/paths/paths.h"
#include "kernels/cpu/records/pairs.h"
#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {

namespace {

// Calls `visit(i)` for each key of a block that is not its group's first.
template <typename Visit>
void ForEachRepeat(const Groups& groups, int64_t start, int length,
                   const Visit& visit) {
  const int32_t *first = groups.first.data(), *end = first + groups.count;
  bool is_first[kBlockKeys] = {};
  for (first = std::lower_bound(first, end, start);
       first < end && *first < start + length; ++first) {
    is_first[*first - start] = true;
  }
  int32_t repeats[kBlockKeys];
  int count = 0;
  for (int i = 0; i < length; ++i) {
    repeats[count] = start + i;
    count += !is_first[i];
  }
  for (int i = 0; i < count; ++i) visit(repeats[i]);
}

}  // namespace

// If two distinct records share a hash, it starts again with a new seed.
Groups GroupRecords(const Context& context, const Records& records,
                    RecordWords maker, uint64_t* words,
                    const int32_t* positions, int64_t count, int32_t* ids) {
  const auto position_of = [=](int32_t i) {
    return positions == nullptr ? i : positions[i];
  };
  for (WordHash hash = context.tuning.hash.Next();; hash = hash.Next()) {
    Groups groups =
        GroupByBestPath(context, Words(words, count), Algorithm::kAuto, ids);
    if (!maker.has_hashes() || groups.count == count) return groups;
    std::atomic<bool> collide{false};
    ForEachBlock(
        context, count, WorkOf(records), [&](int64_t start, int length) {
          Pairs pairs;
          ForEachRepeat(groups, start, length, [&](int64_t i) {
            pairs.AddIf(maker.IsHash(words[i]), position_of(i),
                        position_of(groups.first[ids[i]]));
          });
          if (!pairs.AreAllEqual(records, records, maker.implied_column())) {
            collide = true;
          }
        });
    if (!collide) return groups;
    maker = RecordWords(context.tuning, records, hash.seed, UINT64_MAX);
    for (int64_t i = 0; i < count; ++i) {
      words[i] = *maker.Read(records, position_of(i), 1, /*salt=*/0, words + i);
    }
  }
}

namespace {

Groups GroupAll(const Context& context, const Records& records, int32_t* ids) {
  const Tuning& tuning = context.tuning;
  const int64_t count = records[0].count;
  if (count == 0) return {};
  const RecordWords maker(tuning, records, tuning.hash.seed,
                          tuning.first_key_hash_mask);
  const auto words = context.Allocate<uint64_t>(count);
  ForEachBlock(context, count, WorkOf(records), [&](int64_t start, int length) {
    uint64_t* to = &words[start];
    const uint64_t* from = maker.Read(records, start, length, /*salt=*/0, to);
    if (from != to) std::copy_n(from, length, to);
  });
  return GroupRecords(context, records, maker, words.data(), nullptr, count,
                      ids);
}

}  // namespace

void UniqueRecords(const Context& context, const Records& records,
                   IndexArray idx, bool* is_repeat,
                   const std::function<RecordResults(int64_t)>& allocate) {
  const int64_t count = records[0].count;
  const auto own_ids = context.Allocate<int32_t>(idx.AsInt32() ? 0 : count);
  int32_t* ids = idx.AsInt32() ? idx.AsInt32() : own_ids.data();
  const Groups groups = GroupAll(context, records, ids);
  const int32_t* first = groups.first.data();
  const RecordResults results = allocate(groups.count);
  if (count == 0) return;

  for (size_t c = 0; c < results.y.size(); ++c) {
    WriteY(context, records[c], first, groups.count, /*fill=*/nullptr,
           groups.count, {results.y[c]});
  }
  ForEachIndex(context, groups.count, [first, to = results.indices](int64_t i) {
    to.Set(i, first[i]);
  });
  Fill(context, is_repeat, count, true);
  ForEachIndex(context, groups.count,
               [=](int64_t i) { is_repeat[first[i]] = false; });
  if (results.count.data != nullptr) {
    WriteCounts(context, ids, count, groups, groups.count, results.count);
  }
  if (ids == idx.data) return;
  ForEachIndex(context, count, [=](int64_t i) { idx.Set(i, ids[i]); });
}

}  // namespace tf_unique::cpu
