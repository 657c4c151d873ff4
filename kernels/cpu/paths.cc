#include "kernels/cpu/paths.h"

namespace tf_unique::cpu {

// Each test is a fact about all the words, so no input can lead it astray.
Groups GroupWords(const Context& context, const Words& words,
                  Algorithm algorithm, int32_t* ids) {
  if (algorithm == Algorithm::kSort) return GroupBySorting(context, words, ids);
  const Tuning& tuning = context.tuning;
  if (algorithm == Algorithm::kAuto &&
      words.count() >= tuning.min_inspected_keys) {
    if (IsMonotonic(context, words)) {
      return GroupNeighbours(context, words, ids);
    }
    const uint64_t max_slots = words.count() * tuning.max_direct_slots_per_key;
    if (words.span() < max_slots) return GroupByLookup(context, words, ids);
  }
  return GroupByHashing(context, words, ids);
}

}  // namespace tf_unique::cpu
