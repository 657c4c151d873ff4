#include <algorithm>
#include <string>

#include "kernels/gpu/cuda_backend.cuh"
#include "kernels/gpu/pipeline.h"
#include "kernels/gpu/unique.h"

namespace tf_unique::gpu {
namespace {

// 750 stands for compute capability 7.5.
constexpr int kOldestArchitecture = std::min({__CUDA_ARCH_LIST__});

std::string Capability(int architecture) {
  return std::to_string(architecture / 100) + "." +
         std::to_string(architecture / 10 % 10);
}

}  // namespace

void Unique(const Request& request, const Context& context) {
  RunPipeline(CudaBackend(context), request);
}

std::string WhyUnavailable() {
  int cards = 0;
  const cudaError_t error = cudaGetDeviceCount(&cards);
  if (error == cudaErrorInsufficientDriver) {
    return "There is no NVIDIA driver for CUDA " +
           std::to_string(CUDART_VERSION / 1000) + " or later.";
  }
  if (error != cudaSuccess) {
    return std::string("CUDA reports: ") + cudaGetErrorString(error) + ".";
  }
  for (int card = 0; card < cards; ++card) {
    int major = 0, minor = 0;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, card);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, card);
    const int architecture = 100 * major + 10 * minor;
    if (architecture < kOldestArchitecture) {
      return "Card " + std::to_string(card) + " has compute capability " +
             Capability(architecture) + ", and this build needs " +
             Capability(kOldestArchitecture) +
             ". CUDA_VISIBLE_DEVICES can hide that card.";
    }
  }
  return "";
}

}  // namespace tf_unique::gpu
