// The entry point for CPUs.

#ifndef KERNELS_CPU_UNIQUE_H_
#define KERNELS_CPU_UNIQUE_H_

#include "kernels/core/bounded_call.h"
#include "kernels/core/request.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

// Carries out `request` (see request.h), with the same bits for any context.
// Scratch memory is linear in the number of keys, and all of it is returned,
// also when this throws std::bad_alloc for lack of it.
void Unique(const Request& request, const Context& context);
void Unique(const BoundedCall& call, const Context& context);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_UNIQUE_H_
