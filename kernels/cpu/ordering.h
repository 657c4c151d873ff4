// Puts groups in ascending order. Only one key of each group is sorted.

#ifndef KERNELS_CPU_ORDERING_H_
#define KERNELS_CPU_ORDERING_H_

#include <cstdint>

#include "kernels/core/keys.h"
#include "kernels/core/request.h"
#include "kernels/cpu/context.h"
#include "kernels/cpu/groups.h"

namespace tf_unique::cpu {

// Reorders `groups` within each of `segments`, which cover them, and renumbers
// `ids` unless it is null. Groups that tie, as NaNs do, keep their order.
void SortGroups(const Context& context, const Keys& keys, const Rows& segments,
                Groups& groups, int32_t* ids);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_ORDERING_H_
