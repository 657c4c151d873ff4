// A stable sort puts equal words side by side, with their leader first.

#include <algorithm>

#include "kernels/cpu/paths/paths.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/sort/radix_sort.h"

namespace tf_unique::cpu {
namespace {

Buffer<Entry> SortWords(const Context& context, const Words& words) {
  auto entries = context.Allocate<Entry>(words.count());
  ForEachRange(context, words.count(), [&](int64_t begin, int64_t end) {
    words.ForEachBlock(
        begin, end, [&](int64_t start, const uint64_t* block, int count) {
          const uint64_t base = words.base();
          Entry* to = &entries[start];
          for (int i = 0; i < count; ++i) {
            to[i] = {block[i] - base, static_cast<int32_t>(start + i)};
          }
        });
  });
  const auto spare = context.Allocate<Entry>(words.count());
  SortEntries(context, entries.data(), spare.data(), words.count());
  return entries;
}

void WriteLeaders(const Context& context, const Entry* sorted, int64_t count,
                  int32_t* leaders) {
  ForEachRange(context, count, [=](int64_t begin, int64_t end) {
    // The first run may have begun in an earlier range.
    Entry head = *std::partition_point(
        sorted, sorted + begin,
        [&](const Entry& entry) { return entry.word < sorted[begin].word; });
    for (int64_t i = begin; i < end; ++i) {
      head.item = sorted[i].word == head.word ? head.item : sorted[i].item;
      head.word = sorted[i].word;
      leaders[sorted[i].item] = head.item;
    }
  });
}

}  // namespace

Groups GroupBySorting(const Context& context, const Words& words,
                      int32_t* idx) {
  context.tuning.paths.Note(Path::kSorting);
  const int64_t count = words.count();
  Buffer<Entry> sorted = SortWords(context, words);
  const auto own_leaders = context.Allocate<int32_t>(idx ? 0 : count);
  int32_t* leaders = idx ? idx : own_leaders.data();
  WriteLeaders(context, sorted.data(), count, leaders);
  sorted = {};
  return NumberLeaders(context, count, leaders);
}

}  // namespace tf_unique::cpu
