// For steps of ForEachWarp(), which all 32 threads of a warp run together. On
// the host backend one thread stands for the warp.

#ifndef KERNELS_GPU_RUNTIME_WARP_H_
#define KERNELS_GPU_RUNTIME_WARP_H_

#include <cstdint>

#include "kernels/core/portability.h"

namespace tf_unique::gpu {

inline constexpr int kWarpThreads = 32;
inline constexpr uint32_t kWholeWarp = 0xFFFFFFFF;

TFU_HOST_DEVICE inline bool IsFirstInWarp() {
#ifdef __CUDA_ARCH__
  return threadIdx.x % kWarpThreads == 0;
#else
  return true;
#endif
}

// The first `value(i)` for i in [0, count) that is not 0, or else 0.
template <typename Value>
TFU_HOST_DEVICE int FirstNonzeroInWarp(int64_t count, const Value& value) {
#ifdef __CUDA_ARCH__
  for (int64_t start = 0; start < count; start += kWarpThreads) {
    const int64_t i = start + threadIdx.x % kWarpThreads;
    const int mine = i < count ? value(i) : 0;
    if (const uint32_t found = __ballot_sync(kWholeWarp, mine != 0)) {
      return __shfl_sync(kWholeWarp, mine, __ffs(found) - 1);
    }
  }
#else
  for (int64_t i = 0; i < count; ++i) {
    if (const int found = value(i)) return found;
  }
#endif
  return 0;
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_RUNTIME_WARP_H_
