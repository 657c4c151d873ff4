// Each row numbers its own groups, and the rows are then joined. Threads take
// whole rows, and a row with several threads' share of the keys gets that many.

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/cpu/paths/paths.h"
#include "kernels/cpu/paths/word_table.h"
#include "kernels/cpu/runtime/segment_loops.h"

namespace tf_unique::cpu {
namespace {

class RowGrouper {
 public:
  RowGrouper(const Context& context, const Words& words, const Segments& rows,
             int32_t* idx)
      : context_(context),
        words_(words),
        rows_(rows),
        idx_(idx),
        first_(context.Allocate<int32_t>(words.count())),
        splits_(context.Allocate<int32_t>(rows.count + 1)) {
    std::fill_n(splits_.data(), rows.count + 1, 0);
  }

  void GroupEachRow() const {
    std::vector<WordTable> tables;
    for (int i = 0; i < context_.For(words_.count()).threads; ++i) {
      tables.emplace_back(context_, context_.tuning.hash);
    }
    ForEachSegment(
        context_, rows_, [&](int64_t row, const Context& lent, int worker) {
          const int64_t begin = rows_.Start(row), end = rows_.Start(row + 1);
          splits_[row + 1] = end - begin <= context_.tuning.max_pairwise_keys
                                 ? ComparePairs(begin, end - begin)
                             : end - begin <= context_.tuning.max_table_row_keys
                                 ? UseTable(tables[worker], begin, end)
                                 : UseBestPath(lent, begin, end);
        });
  }

  Groups Join() const {
    int32_t* splits = splits_.data();
    std::partial_sum(splits, splits + rows_.count + 1, splits);
    const int64_t count = splits[rows_.count];
    Groups groups{count, context_.Allocate<int32_t>(count)};
    ForEachPartOfSegment(
        context_, rows_,
        [=, rows = rows_, idx = idx_, from = first_.data(),
         to = groups.first.data()](int64_t row, int64_t begin, int64_t end) {
          const int32_t start = rows.Start(row), first_id = splits[row];
          for (int64_t i = begin; i < end; ++i) idx[i] += first_id;
          end = std::min<int64_t>(end, start + (splits[row + 1] - first_id));
          for (int64_t i = begin; i < end; ++i) {
            to[first_id + i - start] = start + from[i];
          }
        });
    return groups;
  }

 private:
  // These three return the number of the row's groups.

  int64_t ComparePairs(int64_t begin, int count) const {
    context_.tuning.paths.Note(Path::kPairwiseRow);
    uint64_t buffer[kBlockKeys];
    const uint64_t* row = words_.Read(begin, count, buffer);
    int32_t *idx = idx_ + begin, *first = &first_[begin], groups = 0;
    for (int i = 0; i < count; ++i) {
      int leader = i;
      for (int j = i - 1; j >= 0; --j) leader = row[j] == row[i] ? j : leader;
      // Branchless: the next key overwrites this unless the key is new.
      first[groups] = i;
      idx[i] = groups;
      idx[i] = idx[leader];
      groups += leader == i;
    }
    return groups;
  }

  int64_t UseTable(WordTable& table, int64_t begin, int64_t end) const {
    context_.tuning.paths.Note(Path::kTableRow);
    // Limiting by the task's size, not the row's, keeps short rows sparse.
    // Expecting half the keys halves the slots, which each row must clear.
    const int64_t task = std::min(context_.tuning.task_keys, words_.count());
    table.Reset(std::max(end - begin, task), DivideUp(end - begin, 2));
    table.Insert(words_.Slice(begin, end), 0, end - begin, idx_ + begin);
    std::copy_n(table.first(), table.size(), &first_[begin]);
    return table.size();
  }

  int64_t UseBestPath(const Context& lent, int64_t begin, int64_t end) const {
    context_.tuning.paths.Note(Path::kLongRow);
    const Groups groups = GroupByBestPath(lent, words_.Slice(begin, end),
                                          Algorithm::kAuto, idx_ + begin);
    std::copy_n(groups.first.data(), groups.count, &first_[begin]);
    return groups.count;
  }

  const Context& context_;
  const Words& words_;
  const Segments rows_;
  // Until Join(), these two count from 0 in each row, and start where it does.
  int32_t* const idx_;
  const Buffer<int32_t> first_;
  const Buffer<int32_t> splits_;  // At first, the groups of the row before.
};

}  // namespace

Groups GroupWithinRows(const Context& context, const Words& words,
                       const Segments& rows, int32_t* idx) {
  const RowGrouper grouper(context, words, rows, idx);
  grouper.GroupEachRow();
  return grouper.Join();
}

}  // namespace tf_unique::cpu
