// The entry point for CUDA devices. It needs no CUDA header.

#ifndef KERNELS_GPU_UNIQUE_H_
#define KERNELS_GPU_UNIQUE_H_

#include <string>

#include "kernels/core/bounded_call.h"
#include "kernels/core/memory.h"
#include "kernels/core/request.h"
#include "kernels/gpu/tuning.h"

namespace tf_unique::gpu {

struct Context {
  // Device memory. It is freed while work on `stream` may still use it, so it
  // may be handed out again only for later work on that stream.
  Memory& memory;
  const Tuning& tuning;
  void* stream;  // A cudaStream_t of the current device.
};

// Queues `request` (see request.h) on the stream. Keys are not strings.
//
// Waits for the stream at most twice: for the range of a large input, and for
// the number of results. With a size it never waits. Throws std::bad_alloc for
// lack of memory, and std::runtime_error for any other CUDA error.
void Unique(const Request& request, const Context& context);

// The same, but a `key_count` costs one more wait.
void Unique(const BoundedCall& call, const Context& context);

// Empty if Unique() can run on every visible card. If not, why. It does not
// start CUDA.
std::string WhyUnavailable();

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_UNIQUE_H_
