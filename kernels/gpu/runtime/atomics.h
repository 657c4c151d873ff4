// Relaxed atomics for steps that run on either backend.

#ifndef KERNELS_GPU_RUNTIME_ATOMICS_H_
#define KERNELS_GPU_RUNTIME_ATOMICS_H_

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

// Returns what the slot held.
TFU_HOST_DEVICE inline uint32_t AtomicMin(uint32_t* slot, uint32_t value) {
#ifdef __CUDA_ARCH__
  return atomicMin(slot, value);
#else
  uint32_t held = Peek(slot);
  while (value < held && CompareAndSwap(slot, held, value) != held) {
    held = Peek(slot);
  }
  return held;
#endif
}

TFU_HOST_DEVICE inline void AtomicOr(uint32_t* bits, uint32_t mask) {
#ifdef __CUDA_ARCH__
  atomicOr(bits, mask);
#else
  __atomic_fetch_or(bits, mask, __ATOMIC_RELAXED);
#endif
}

TFU_HOST_DEVICE inline void AtomicXor(uint32_t* bits, uint32_t mask) {
#ifdef __CUDA_ARCH__
  atomicXor(bits, mask);
#else
  __atomic_fetch_xor(bits, mask, __ATOMIC_RELAXED);
#endif
}

TFU_HOST_DEVICE inline void AtomicAdd(uint64_t* sum, uint64_t value) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(sum), value);
#else
  __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
#endif
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_RUNTIME_ATOMICS_H_
