// Takes the place of unique.cu in a build without CUDA.

#include <stdexcept>

#include "kernels/gpu/unique.h"

namespace tf_unique::gpu {

void Unique(const Request&, const Context&) {
  throw std::runtime_error(WhyUnavailable());
}

std::string WhyUnavailable() {
  return "This build has no CUDA code. Install again with nvcc on the PATH.";
}

}  // namespace tf_unique::gpu
