// The entry point for CUDA devices. It needs no CUDA header.

#ifndef KERNELS_GPU_UNIQUE_H_
#define KERNELS_GPU_UNIQUE_H_

#include <string>

#include "kernels/core/any_request.h"
#include "kernels/core/memory.h"
#include "kernels/gpu/tuning.h"

namespace tf_unique::gpu {

struct Context {
  // Device memory. It is freed while work on `stream` may still use it, so it
  // may be handed out again only for later work on that stream.
  Memory& memory;
  const Tuning& tuning;
  void* stream;  // A cudaStream_t of the current device.
};

// Queues `request` on the stream. Keys are not strings.
//
// Waits for the stream at most twice: for the range of a large input, and for
// the number of results. With a size it never waits. Each of `key_count`,
// `checks_idx` and `shapes_agree` costs one more. Throws std::bad_alloc for
// lack of memory, and std::runtime_error for any other CUDA error.
void Run(const AnyRequest& request, const Context& context);

// Empty if Run() can run on every visible card. If not, why. It does not
// start CUDA.
std::string WhyUnavailable();

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_UNIQUE_H_
