// The one OpKernel, which validates, allocates and makes one call.

#ifndef KERNELS_OPS_KERNEL_H_
#define KERNELS_OPS_KERNEL_H_

#include "kernels/core/request.h"
#include "kernels/ops/arguments.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_unique::ops {

// It serves any op whose inputs and outputs are among those of definitions.cc,
// and so TensorFlow's own four too.
class UniqueKernel : public tensorflow::OpKernel {
 public:
  UniqueKernel(tensorflow::OpKernelConstruction* context, Scope scope);

  void Compute(tensorflow::OpKernelContext* context) override;

 private:
  // The keys are the slices along `axis` of `x`, when seen in this shape.
  struct Layout {
    tensorflow::TensorShape shape;
    int axis = 0;
    bool is_flattened = false;
  };

  void Run(tensorflow::OpKernelContext* context) const;

  // Each reads the inputs after `x`.
  Layout ReadAxis(tensorflow::OpKernelContext* context, Request& request) const;
  Layout ReadRows(tensorflow::OpKernelContext* context, Request& request) const;

  Results AllocateResults(tensorflow::OpKernelContext* context,
                          const Request& request, const Layout& layout,
                          int64_t length) const;
  tensorflow::Tensor& Allocate(tensorflow::OpKernelContext* context, int output,
                               const tensorflow::TensorShape& shape) const;
  IndexArray AllocateIndices(tensorflow::OpKernelContext* context, int output,
                             bool is_wanted,
                             const tensorflow::TensorShape& shape) const;

  const Scope scope_;
  const bool is_on_gpu_;
  Options options_;
  int indices_output_ = -1;  // Negative if the op has no such output.
  int count_output_ = -1;
};

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_KERNEL_H_
