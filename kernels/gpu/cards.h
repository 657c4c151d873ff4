// Whether this machine's cards can run a build. It asks NVML, the driver's
// management library, because asking CUDA would start it: the process could
// then no longer fork workers, or set CUDA_VISIBLE_DEVICES.

#ifndef KERNELS_GPU_CARDS_H_
#define KERNELS_GPU_CARDS_H_

#include <string>
#include <vector>

namespace tf_unique::gpu {

struct CudaBuild {
  int toolkit;  // 12040 stands for CUDA 12.4.
  // 750 stands for compute capability 7.5. Each has machine code, and the
  // highest has PTX too.
  std::vector<int> architectures;
};

// Empty if every visible card can run `build`. If not, why, and what to do.
std::string WhyCardsCannotRun(const CudaBuild& build);

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_CARDS_H_
