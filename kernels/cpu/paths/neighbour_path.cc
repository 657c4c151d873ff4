// Runs of equal words: unique_consecutive, and input that is already in order.

#include <atomic>

#include "kernels/cpu/paths/paths.h"
#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {
namespace {

constexpr int64_t kOrderSamples = 32;

// The ways in which words have been seen to move.
constexpr unsigned kUp = 1;
constexpr unsigned kDown = 2;

unsigned Direction(uint64_t from, uint64_t to) {
  return (from < to) * kUp | (from > to) * kDown;
}

}  // namespace

bool IsMonotonic(const Context& context, const Words& words) {
  const uint64_t base = words.base();
  const int64_t step = DivideUp(words.count(), kOrderSamples);
  unsigned sampled = 0;
  for (int64_t i = step; i < words.count(); i += step) {
    sampled |= Direction(words[i - step] - base, words[i] - base);
    if (sampled == (kUp | kDown)) return false;
  }
  std::atomic<unsigned> seen{sampled};
  ForEachRange(context, words.count(), [&, base](int64_t begin, int64_t end) {
    if (seen == (kUp | kDown)) return;
    uint64_t previous = words[std::max<int64_t>(begin - 1, 0)];
    uint64_t directions = 0;
    words.ForEachBlock(
        begin, end, [&](int64_t, const uint64_t* block, int count) {
          uint64_t found = Direction(previous - base, block[0] - base);
          for (int i = 1; i < count; ++i) {
            found |= Direction(block[i - 1] - base, block[i] - base);
          }
          directions |= found;
          previous = block[count - 1];
        });
    seen |= directions;
  });
  return seen != (kUp | kDown);
}

Groups GroupNeighbours(const Context& context, const Words& words,
                       int32_t* idx) {
  context.tuning.paths.Note(Path::kNeighbours);
  Marks starts(context, words.count());
  ForEachRange(context, words.count(), [&](int64_t begin, int64_t end) {
    uint64_t previous = begin == 0 ? ~words[0] : words[begin - 1];
    words.ForEachBlock(
        begin, end, [&](int64_t start, const uint64_t* block, int count) {
          for (int64_t i = 0; i < count; i += kCellKeys) {
            const bool differs = block[i] != (i == 0 ? previous : block[i - 1]);
            starts.SetCell(start + i, ChangesAfter(block, i, count) | differs);
          }
          previous = block[count - 1];
        });
  });
  return GroupRuns(context, starts, idx);
}

}  // namespace tf_unique::cpu
