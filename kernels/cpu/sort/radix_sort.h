// A stable sort of 64-bit words, most significant digit first.
//
// Each pass takes its digit from the range that its entries really span, so
// shared high bits and outliers cost at most one pass, and the first pass
// leaves pieces that fit the cache.

#ifndef KERNELS_CPU_SORT_RADIX_SORT_H_
#define KERNELS_CPU_SORT_RADIX_SORT_H_

#include <cstdint>

#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

struct __attribute__((packed, aligned(4))) Entry {
  uint64_t word;
  int32_t item;
};

// Sorts `entries` by word. `spare` is as long, and is overwritten.
void SortEntries(const Context& context, Entry* entries, Entry* spare,
                 int64_t count);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_SORT_RADIX_SORT_H_
