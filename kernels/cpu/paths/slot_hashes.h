// Picks the slot or partition of many words at once, with the 32-bit
// multiplications that AVX2 has.

#ifndef KERNELS_CPU_PATHS_SLOT_HASHES_H_
#define KERNELS_CPU_PATHS_SLOT_HASHES_H_

#include <cstdint>

#include "kernels/core/hash.h"
#include "kernels/cpu/tuning.h"

namespace tf_unique::cpu {

// Writes a hash of `bits` bits, from 1 to 32, for each word.
void HashToSlots(const Tuning& tuning, const WordHash& hash, int bits,
                 const uint64_t* words, int64_t count, uint32_t* hashes);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_PATHS_SLOT_HASHES_H_
