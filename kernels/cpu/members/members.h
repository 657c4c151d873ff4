// The steps that follow unique (core/members.h).

#ifndef KERNELS_CPU_MEMBERS_MEMBERS_H_
#define KERNELS_CPU_MEMBERS_MEMBERS_H_

#include "kernels/core/members.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

void RunReduce(const ReduceRequest& request, const Context& context);

// A sum whose members are weighted rows of another array: member i is
// `weights[i] * data[rows[i]]`. The caller has checked `rows`.
template <typename Real>
struct GatheredRows {
  const Real* data;  // [any, width]
  int64_t width;
  const int32_t* rows;
  const Real* weights;  // Null for ones.
};
template <typename Real>
void SumGatheredRows(const Context& context, const Grouping& grouping,
                     const GatheredRows<Real>& members, Real* sums);

void RunPositions(const PositionsRequest& request, const Context& context);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_MEMBERS_MEMBERS_H_
