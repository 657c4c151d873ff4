// Hashes and compares slices on an inner axis, several rows at a time.
//
// The parts of such a key lie a whole row apart. A band is as many rows as give
// each column 16 bytes. Vector instructions transpose it, a block of columns at
// a time, and one multiplication or comparison then serves all its rows.
//
//   row 0   a0 b0 c0
//   row 1   a1 b1 c1     ->    [a0 a1 a2 a3] [b0 b1 b2 b3] [c0 c1 c2 c3]
//   row 2   a2 b2 c2
//   row 3   a3 b3 c3           a band of float32

#ifndef KERNELS_CPU_WORDS_BANDS_H_
#define KERNELS_CPU_WORDS_BANDS_H_

#include <cstdint>

#include "kernels/core/keys.h"
#include "kernels/cpu/groups.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

// How many bands the keys have, or 0 if they are faster to read otherwise.
int64_t CountBands(const Keys& keys);

// Updates the hash `states` of the keys [begin, end) with all their parts.
void AbsorbBands(const Context& context, const Keys& keys, uint64_t seed,
                 int64_t begin, int64_t end, uint64_t* states);

// Whether each key equals the first of its group. A thread takes whole bands,
// and needs 16 bytes for each column of each group.
bool BandsMatchLeaders(const Context& context, const Keys& keys,
                       const Groups& groups, const int32_t* idx);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_WORDS_BANDS_H_
