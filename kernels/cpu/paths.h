// The ways to group equal words. All give the same groups, numbered by first
// occurrence, and write each word's group to `ids` unless that is null. There
// is at least one word.

#ifndef KERNELS_CPU_PATHS_H_
#define KERNELS_CPU_PATHS_H_

#include <cstdint>

#include "kernels/core/request.h"
#include "kernels/cpu/context.h"
#include "kernels/cpu/groups.h"
#include "kernels/cpu/words.h"

namespace tf_unique::cpu {

// Takes the path that suits `words`, within what `algorithm` allows.
Groups GroupWords(const Context& context, const Words& words,
                  Algorithm algorithm, int32_t* ids);

Groups GroupByHashing(const Context& context, const Words& words, int32_t* ids);

Groups GroupBySorting(const Context& context, const Words& words, int32_t* ids);

// Needs a slot for each value in the span of the words.
Groups GroupByLookup(const Context& context, const Words& words, int32_t* ids);

// Merges only neighbours, which is all there is to do if IsMonotonic().
Groups GroupNeighbours(const Context& context, const Words& words,
                       int32_t* ids);
bool IsMonotonic(const Context& context, const Words& words);

// Merges only within rows. Ids run on from row to row, and are not optional.
Groups GroupWithinRows(const Context& context, const Words& words,
                       const Rows& rows, int32_t* ids);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_PATHS_H_
