// TensorFlow's header of this name, made to compile on every supported version.

#ifndef KERNELS_OPS_XLA_XLA_OP_KERNEL_H_
#define KERNELS_OPS_XLA_XLA_OP_KERNEL_H_

#include "tensorflow/core/public/version.h"

// In 2.19 it reaches a header that needs LLVM's, which the wheel lacks. Nothing
// here uses the one class that comes from there.
#if TF_MINOR_VERSION == 19
#define XLA_STREAM_EXECUTOR_GPU_TMA_METADATA_H_
namespace stream_executor::gpu {
class TmaDescriptor {};
}  // namespace stream_executor::gpu
#endif

#include "tensorflow/compiler/tf2xla/xla_op_kernel.h"

#endif  // KERNELS_OPS_XLA_XLA_OP_KERNEL_H_
