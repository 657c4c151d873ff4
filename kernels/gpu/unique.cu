#include "kernels/gpu/cards.h"
#include "kernels/gpu/pipeline.h"
#include "kernels/gpu/runtime/cuda_backend.cuh"
#include "kernels/gpu/unique.h"

namespace tf_unique::gpu {

void Run(const AnyRequest& request, const Context& context) {
  RunOn(CudaBackend(context), request);
}

std::string WhyUnavailable() {
  return WhyCardsCannotRun({CUDART_VERSION, {__CUDA_ARCH_LIST__}});
}

}  // namespace tf_unique::gpu
