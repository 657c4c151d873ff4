// Looks integer ids up among others (core/lookup.h).

#ifndef KERNELS_CPU_LOOKUP_H_
#define KERNELS_CPU_LOOKUP_H_

#include "kernels/core/lookup.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

void CarryOut(const LookupRequest& request, const Context& context);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_LOOKUP_H_
