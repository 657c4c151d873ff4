#include "kernels/cpu/unique.h"

#include <algorithm>

#include "kernels/cpu/comparison.h"
#include "kernels/cpu/key_hashes.h"
#include "kernels/cpu/ordering.h"
#include "kernels/cpu/outputs.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/paths.h"

namespace tf_unique::cpu {
namespace {

Groups GroupInScope(const Context& context, const Request& request,
                    const Words& words, int32_t* ids) {
  switch (request.scope) {
    case Scope::kNeighbours:
      return GroupNeighbours(context, words, ids);
    case Scope::kRows:
      return GroupWithinRows(context, words, request.rows, ids);
    default:
      return GroupWords(context, words, request.algorithm, ids);
  }
}

// Groups hashes, and checks the groups against the keys. Among n keys, two of
// the 63-bit hashes collide about once in 2^64 / n^2 calls. A new seed then
// parts them, so a collision costs time and never changes the result.
Groups GroupHashedKeys(const Context& context, const Request& request,
                       int32_t* ids) {
  const Keys& keys = request.keys;
  const auto hashes = context.Allocate<uint64_t>(keys.count);
  Buffer<int32_t> own_ids;
  uint64_t mask = context.tuning.first_key_hash_mask;
  for (WordHash hash = context.tuning.hash;; mask = UINT64_MAX) {
    hash = hash.Next();
    const bool needs_check =
        HashKeys(context, keys, hash.seed, mask, hashes.data());
    if (needs_check && ids == nullptr) {
      own_ids = context.Allocate<int32_t>(keys.count);
      ids = own_ids.data();
    }
    Groups groups =
        GroupInScope(context, request, Words(hashes.data(), keys.count), ids);
    if (!needs_check ||
        GroupsAreExact(context, keys, hashes.data(), groups, ids)) {
      return groups;
    }
  }
}

Groups FindGroups(const Context& context, const Request& request,
                  int32_t* ids) {
  if (request.keys.count == 0) return {};
  if (const auto words = Words::Pack(context, request.keys)) {
    return GroupInScope(context, request, *words, ids);
  }
  if (request.scope == Scope::kNeighbours) {
    Marks changes = MarkChanges(context, request.keys);
    return GroupRuns(context, changes, ids);
  }
  return GroupHashedKeys(context, request, ids);
}

// Writes where each row's groups start, and returns those ranges. A row's first
// key opens its first group, so the ids must not be sorted yet.
Rows SplitGroupsByRow(const Context& context, const Request& request,
                      const Groups& groups, const int32_t* ids) {
  const Rows& rows = request.rows;
  const IndexArray splits = request.result_splits;
  ForEachIndex(context, rows.count + 1, [&](int64_t row) {
    const int64_t start = rows.Start(row);
    splits.Set(row, start < request.keys.count ? ids[start] : groups.count);
  });
  return {rows.count, splits.data, splits.is_int64};
}

void WriteInverseByRow(const Context& context, const Request& request,
                       const Rows& segments, const int32_t* ids) {
  const Rows rows = request.rows;
  const IndexArray inverse = request.inverse;
  ForEachRange(context, request.keys.count, [=](int64_t begin, int64_t end) {
    for (int64_t row = rows.FirstFrom(begin + 1) - 1; begin < end; ++row) {
      const int64_t first_id = segments.Start(row);
      const int64_t stop = std::min(end, rows.Start(row + 1));
      for (; begin < stop; ++begin) inverse.Set(begin, ids[begin] - first_id);
    }
  });
}

void WriteResults(const Context& context, const Request& request,
                  const Groups& groups, const Rows& segments,
                  const int32_t* ids, const Results& results) {
  const int64_t length = request.size < 0 ? groups.count : request.size;
  const Keys& keys = request.keys;
  WriteValues(context, keys, groups, request.fill, length, results.values);
  if (results.first.data != nullptr) {
    ForEachIndex(
        context, length,
        [to = results.first, first = groups.first.data(), count = groups.count](
            int64_t i) { to.Set(i, i < count ? first[i] : 0); });
  }
  if (results.counts.data == nullptr) return;
  if (groups.count == keys.count && length == keys.count) {
    ForEachIndex(context, length,
                 [to = results.counts](int64_t i) { to.Set(i, 1); });
  } else if (request.scope == Scope::kNeighbours) {
    WriteRunLengths(context, groups, keys.count, results.counts);
  } else if (request.scope == Scope::kRows) {
    WriteCountsByRow(context, ids, request.rows, segments, results.counts);
  } else {
    WriteCounts(context, ids, keys.count, length, results.counts);
  }
}

}  // namespace

void Unique(const Request& request, const Context& context) {
  const int64_t count = request.keys.count;
  const IndexArray inverse = request.inverse;
  // With a size, a refusal comes before any work.
  Results results;
  if (request.size >= 0) results = request.allocate_results(request.size);

  AdviseHugePages(inverse.data, count * (inverse.is_int64 ? 8 : 4));
  const bool needs_own_ids = request.needs_ids() && !inverse.AsIds();
  const auto own_ids = context.Allocate<int32_t>(needs_own_ids ? count : 0);
  int32_t* ids = needs_own_ids ? own_ids.data() : inverse.AsIds();

  Groups groups = FindGroups(context, request, ids);
  const Rows segments = request.scope == Scope::kRows
                            ? SplitGroupsByRow(context, request, groups, ids)
                            : Rows{1, nullptr, false, groups.count};
  if (request.sorted) SortGroups(context, request.keys, segments, groups, ids);

  if (request.size < 0) results = request.allocate_results(groups.count);
  WriteResults(context, request, groups, segments, ids, results);

  if (inverse.data == nullptr) return;
  if (request.scope == Scope::kRows) {
    WriteInverseByRow(context, request, segments, ids);
  } else if (needs_own_ids) {
    ForEachIndex(context, count, [=](int64_t i) { inverse.Set(i, ids[i]); });
  }
}

}  // namespace tf_unique::cpu
