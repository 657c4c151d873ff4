// The entry point for CPUs.

#ifndef KERNELS_CPU_UNIQUE_H_
#define KERNELS_CPU_UNIQUE_H_

#include "kernels/core/any_request.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

// Carries out `request`, with the same bits for any context.
// Scratch memory is linear in the number of keys, and all of it is returned,
// also when this throws std::bad_alloc for lack of it.
void Run(const AnyRequest& request, const Context& context);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_UNIQUE_H_
