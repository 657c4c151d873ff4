// The one OpKernel, which plans, allocates and makes one call.

#ifndef KERNELS_OPS_KERNEL_H_
#define KERNELS_OPS_KERNEL_H_

#include "kernels/ops/definitions.h"
#include "kernels/ops/plan.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_unique::ops {

// It serves every op of definitions.h, on either device.
class UniqueKernel : public tensorflow::OpKernel {
 public:
  explicit UniqueKernel(tensorflow::OpKernelConstruction* context);

  void Compute(tensorflow::OpKernelContext* context) override;

 private:
  void Run(tensorflow::OpKernelContext* context) const;

  Results AllocateResults(tensorflow::OpKernelContext* context,
                          const Plan& plan, int64_t length) const;
  tensorflow::Tensor& Allocate(tensorflow::OpKernelContext* context,
                               const Argument& output,
                               const Shape& shape) const;
  // Empty if the op has no such output.
  IndexArray AllocateIndices(tensorflow::OpKernelContext* context,
                             const Argument& output, const Shape& shape) const;

  const Op& op_;
  // False on a GPU too, for a stock op that keeps its tensors on the host.
  const bool is_on_gpu_;
  Options options_;
};

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_KERNEL_H_
