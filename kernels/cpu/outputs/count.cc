#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/cpu/outputs/outputs.h"
#include "kernels/cpu/runtime/segment_loops.h"

namespace tf_unique::cpu {
namespace {

// Dummy counts. They fill a cache line, which also prevents false sharing.
constexpr int kSpareCounts = 16;

// Calls `add(array)` once the array of counts is zero.
template <typename Add>
void WithZeros(const Context& context, IndexArray counts, int64_t length,
               const Add& add) {
  const auto start = [&](auto* array) {
    AdviseHugePages(array, length * sizeof(*array));
    Fill(context, array, length, {});
    add(array);
  };
  if (counts.is_int64) return start(static_cast<int64_t*>(counts.data));
  start(static_cast<int32_t*>(counts.data));
}

struct Span {
  int32_t begin;
  int32_t end;

  int64_t size() const { return end - begin; }
};

// Each thread counts the early ids privately, as they are the likeliest to be
// hot. A late id starts at 1, for its leader, so only its repeats are atomic.
template <typename Count>
void CountTogether(const Context& context, const int32_t* idx,
                   const int32_t* first, Span keys, Span ids, Count* counts) {
  context.tuning.paths.Note(Path::kSharedCounts);
  const int64_t piece = context.tuning.task_keys;
  const int workers = WorkersFor(context, DivideUp(keys.size(), piece));
  const int32_t early = std::min({ids.size(), context.tuning.max_private_counts,
                                  keys.size() / (2 * workers)});
  const int32_t first_late = ids.begin + early;
  std::vector<Buffer<int32_t>> privates(workers);
  const auto count = [=](int32_t* mine, int64_t begin, int64_t end) {
    // Late ids go to several dummy counts, as one would be a dependency chain.
    for (int64_t i = begin; i < end; ++i) {
      ++mine[std::min<int32_t>(idx[i] - ids.begin,
                               early + (i & (kSpareCounts - 1)))];
    }
    if (first_late == ids.end) return;
    for (int64_t start = begin; start < end; start += kBlockKeys) {
      int32_t repeats[kBlockKeys + 1];
      int length = 0;
      ForEachWhere(
          std::min<int64_t>(kBlockKeys, end - start),
          [=](int64_t i) {
            return (idx[start + i] >= first_late) & (idx[start + i] < ids.end);
          },
          [&](int64_t i) {
            const int32_t id = repeats[length] = idx[start + i];
            __builtin_prefetch(counts + id);
            length += first[id] != start + i;
          });
      // A run, such as late padding, takes one addition.
      repeats[length] = -1;
      for (int i = 0, run = 1; i < length; ++i, ++run) {
        if (repeats[i] == repeats[i + 1]) continue;
        __atomic_fetch_add(&counts[repeats[i]], std::exchange(run, 0),
                           __ATOMIC_RELAXED);
      }
    }
  };
  ForEachTask(context, DivideUp(keys.size(), piece),
              [&](int64_t task, int worker) {
                Buffer<int32_t>& mine = privates[worker];
                if (mine.data() == nullptr) {
                  mine = context.Allocate<int32_t>(early + kSpareCounts);
                  std::fill_n(mine.data(), early + kSpareCounts, 0);
                }
                const int64_t begin = keys.begin + task * piece;
                Vectorized(context.tuning, count, mine.data(), begin,
                           std::min<int64_t>(keys.end, begin + piece));
              });
  const auto join = [=, &privates, to = counts + ids.begin](int64_t begin,
                                                            int64_t end) {
    for (int64_t i = std::max<int64_t>(begin, early); i < end; ++i) ++to[i];
    end = std::min<int64_t>(end, early);
    for (const Buffer<int32_t>& buffer : privates) {
      const int32_t* theirs = buffer.data();
      for (int64_t i = begin; theirs && i < end; ++i) to[i] += theirs[i];
    }
  };
  ForEachPiece(context.For(ids.size() + early * workers / kTasksPerThread),
               ids.size(), piece / kTasksPerThread, join);
}

// Counts the `keys` that have one of the `ids`. None has a lower one.
template <typename Count>
void CountIds(const Context& context, const int32_t* idx, const int32_t* first,
              Span keys, Span ids, Count* counts) {
  if (context.For(keys.size()).threads > 1 && ids.size() > 0) {
    return CountTogether(context, idx, first, keys, ids, counts);
  }
  for (int64_t i = keys.begin; i < keys.end; ++i) {
    if (idx[i] < ids.end) ++counts[idx[i]];
  }
}

Span SpanOf(const Segments& segments, int64_t segment) {
  return {static_cast<int32_t>(segments.Start(segment)),
          static_cast<int32_t>(segments.Start(segment + 1))};
}

}  // namespace

void WriteCounts(const Context& context, const int32_t* idx, int64_t keys,
                 const Groups& groups, int64_t length, IndexArray counts) {
  const Span ids{0, static_cast<int32_t>(std::min(groups.count, length))};
  WithZeros(context, counts, length, [&](auto* array) {
    CountIds(context, idx, groups.first.data(), {0, static_cast<int32_t>(keys)},
             ids, array);
  });
}

// Rows share no group, so a thread with a whole row needs no atomics.
void WriteCountsByRow(const Context& context, const int32_t* idx,
                      const Segments& rows, const Groups& groups,
                      const Segments& group_segments, IndexArray counts) {
  WithZeros(context, counts, groups.count, [&](auto* array) {
    ForEachSegment(context, rows, [&](int64_t row, const Context& lent, int) {
      CountIds(lent, idx, groups.first.data(), SpanOf(rows, row),
               SpanOf(group_segments, row), array);
    });
  });
}

void WriteRunLengths(const Context& context, const Groups& groups, int64_t keys,
                     IndexArray counts) {
  const int32_t* first = groups.first.data();
  const int64_t last = groups.count - 1;
  ForEachIndex(context, last,
               [=](int64_t i) { counts.Set(i, first[i + 1] - first[i]); });
  counts.Set(last, keys - first[last]);
}

}  // namespace tf_unique::cpu
