#include "kernels/gpu/cards.h"
#include "kernels/gpu/pipeline.h"
#include "kernels/gpu/runtime/cuda_backend.cuh"
#include "kernels/gpu/unique.h"

namespace tf_unique::gpu {

void Unique(const Request& request, const Context& context) {
  Run(CudaBackend(context), request);
}

void Unique(const BoundedCall& call, const Context& context) {
  Run(CudaBackend(context), call);
}

std::string WhyUnavailable() {
  return WhyCardsCannotRun({CUDART_VERSION, {__CUDA_ARCH_LIST__}});
}

}  // namespace tf_unique::gpu
