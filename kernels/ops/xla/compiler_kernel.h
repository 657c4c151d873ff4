// Compiles an op of definitions.h to the custom call.

#ifndef KERNELS_OPS_XLA_COMPILER_KERNEL_H_
#define KERNELS_OPS_XLA_COMPILER_KERNEL_H_

#include "kernels/ops/definitions.h"
#include "kernels/ops/xla/xla_op_kernel.h"

namespace tf_unique::ops {

// For every scope but rows, whose results are ragged.
class CompilerKernel : public tensorflow::XlaOpKernel {
 public:
  explicit CompilerKernel(tensorflow::OpKernelConstruction* context);

  void Compile(tensorflow::XlaOpKernelContext* context) override;

 private:
  void Emit(tensorflow::XlaOpKernelContext* context) const;

  const Op& op_;
  Options options_;
};

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_XLA_COMPILER_KERNEL_H_
