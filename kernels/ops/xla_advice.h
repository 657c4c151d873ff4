// Takes the place of a kernel under XLA, whose own error would not say what to
// do.

#ifndef KERNELS_OPS_XLA_ADVICE_H_
#define KERNELS_OPS_XLA_ADVICE_H_

#include "tensorflow/core/framework/op_kernel.h"

namespace tf_unique::ops {

class XlaAdvice : public tensorflow::OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(tensorflow::OpKernelContext* context) override {
    context->SetStatus(absl::InvalidArgumentError(
        "XLA cannot compile this tf_unique op. XLA does not support strings or "
        "ragged results. For anything else, call tf_unique.accelerate_xla() "
        "first, in the process that runs the op: in a cluster, that is each "
        "worker, before it starts its server. Or trace or export the function "
        "inside tf_unique.portable()."));
  }
};

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_XLA_ADVICE_H_
