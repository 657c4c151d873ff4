#include <algorithm>

#include "kernels/cpu/outputs.h"
#include "kernels/cpu/parallel.h"

namespace tf_unique::cpu {
namespace {

// Private counts of different threads stay this many entries apart.
constexpr int64_t kCacheLineCounts = 16;

template <typename Count>
void CountIds(const Context& context, const int32_t* ids, int64_t keys,
              int64_t length, Count* counts) {
  AdviseHugePages(counts, length * sizeof(Count));
  ForEachIndex(context, length, [=](int64_t i) { counts[i] = 0; });
  const int64_t piece = context.tuning.task_keys;
  const int workers = WorkersFor(context.For(keys), DivideUp(keys, piece));
  if (workers == 1) {
    for (int64_t i = 0; i < keys; ++i) {
      if (ids[i] < length) ++counts[ids[i]];
    }
    return;
  }

  const int64_t early =
      std::min({length, context.tuning.max_private_counts, keys / workers});
  const int64_t stride = early + kCacheLineCounts;
  const auto buffer = context.Allocate<int32_t>(workers * stride);
  int32_t* privates = buffer.data();
  ForEachIndex(context, workers * stride, [=](int64_t i) { privates[i] = 0; });
  ForEachTask(context, DivideUp(keys, piece), [=](int64_t task, int worker) {
    int32_t* mine = privates + worker * stride;
    const int64_t end = std::min(keys, (task + 1) * piece);
    for (int64_t i = task * piece; i < end;) {
      const int32_t id = ids[i++];
      if (id < early) {
        ++mine[id];
      } else if (id < length) {
        // A run, such as late padding, takes one addition.
        Count run = 1;
        for (; i < end && ids[i] == id; ++i) ++run;
        __atomic_fetch_add(&counts[id], run, __ATOMIC_RELAXED);
      }
    }
  });
  ForEachRange(context, early, [=](int64_t begin, int64_t end) {
    for (int worker = 0; worker < workers; ++worker) {
      const int32_t* theirs = privates + worker * stride;
      for (int64_t i = begin; i < end; ++i) counts[i] += theirs[i];
    }
  });
}

}  // namespace

void WriteCounts(const Context& context, const int32_t* ids, int64_t keys,
                 int64_t length, IndexArray counts) {
  if (counts.is_int64) {
    CountIds(context, ids, keys, length, static_cast<int64_t*>(counts.data));
  } else {
    CountIds(context, ids, keys, length, static_cast<int32_t*>(counts.data));
  }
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
