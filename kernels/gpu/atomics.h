// Relaxed atomics for steps that run on either backend.

#ifndef KERNELS_GPU_ATOMICS_H_
#define KERNELS_GPU_ATOMICS_H_

#include <cstdint>

#include "kernels/core/portability.h"

namespace tf_unique::gpu {

// May be stale on a GPU, where it can come from the L1 cache.
TFU_HOST_DEVICE inline uint32_t Peek(const uint32_t* slot) {
#ifdef __CUDA_ARCH__
  return __ldca(slot);
#else
  return __atomic_load_n(slot, __ATOMIC_RELAXED);
#endif
}

// Returns what the slot held.
TFU_HOST_DEVICE inline uint32_t CompareAndSwap(uint32_t* slot,
                                               uint32_t expected,
                                               uint32_t value) {
#ifdef __CUDA_ARCH__
  return atomicCAS(slot, expected, value);
#else
  __atomic_compare_exchange_n(slot, &expected, value, /*weak=*/false,
                              __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#endif
}

// Reads first, which spares a hot slot nearly all the atomics.
TFU_HOST_DEVICE inline void Lower(uint32_t* slot, uint32_t value) {
#ifdef __CUDA_ARCH__
  if (value < Peek(slot)) atomicMin(slot, value);
#else
  for (uint32_t held; value < (held = Peek(slot));) {
    CompareAndSwap(slot, held, value);
  }
#endif
}

TFU_HOST_DEVICE inline void Add(uint32_t* sum, uint32_t value) {
#ifdef __CUDA_ARCH__
  atomicAdd(sum, value);
#else
  __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
#endif
}

TFU_HOST_DEVICE inline void Add(uint64_t* sum, uint64_t value) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(sum), value);
#else
  __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
#endif
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_ATOMICS_H_
