// Each row finds its own leaders. Threads take short rows whole, and share long
// ones through the other paths.

#include <vector>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/paths.h"
#include "kernels/cpu/word_table.h"

namespace tf_unique::cpu {
namespace {

void ComparePairs(const Words& words, int32_t begin, int count,
                  int32_t* leaders) {
  uint64_t buffer[kBlockKeys];
  const uint64_t* row = words.Read(begin, count, buffer);
  for (int i = 0; i < count; ++i) {
    int leader = i;
    for (int j = i - 1; j >= 0; --j) leader = row[j] == row[i] ? j : leader;
    leaders[begin + i] = begin + leader;
  }
}

}  // namespace

Groups GroupWithinRows(const Context& context, const Words& words,
                       const Rows& rows, int32_t* ids) {
  std::vector<WordTable> tables;
  for (int i = 0; i < context.For(words.count()).threads; ++i) {
    tables.emplace_back(context, context.tuning.hash);
  }
  const auto long_rows =
      ForEachShortRow(context, rows, [&](int64_t row, int worker) {
        const int64_t begin = rows.Start(row), end = rows.Start(row + 1);
        if (end - begin <= context.tuning.max_pairwise_keys) {
          return ComparePairs(words, begin, end - begin, ids);
        }
        WordTable& table = tables[worker];
        // Sized by the task, so that a short row can have a sparse table. It is
        // half as sparse as others, because clearing it is much of the work.
        table.Reset(std::max(end - begin,
                             std::min(context.tuning.task_keys, words.count())),
                    DivideUp(end - begin, 2));
        table.Insert(words, begin, end, ids);
        for (int64_t i = begin; i < end; ++i) ids[i] = table.first()[ids[i]];
      });
  tables.clear();
  for (const int64_t row : long_rows) {
    const int64_t begin = rows.Start(row), end = rows.Start(row + 1);
    const Groups groups = GroupWords(context, words.Slice(begin, end),
                                     Algorithm::kAuto, ids + begin);
    ForEachIndex(context, end - begin,
                 [=, first = groups.first.data()](int64_t i) {
                   ids[begin + i] = begin + first[ids[begin + i]];
                 });
  }
  return NumberLeaders(context, words.count(), ids);
}

}  // namespace tf_unique::cpu
