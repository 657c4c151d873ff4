// Lends TensorFlow's allocator, threads and stream to the layers below.

#ifndef KERNELS_OPS_DEVICES_H_
#define KERNELS_OPS_DEVICES_H_

#include <string>

#include "kernels/core/any_request.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_unique::ops {

// Both may throw.
void RunOnCpu(tensorflow::OpKernelContext* context, const AnyRequest& request);
void RunOnGpu(tensorflow::OpKernelContext* context, const AnyRequest& request);

// Empty if GPU kernels may be registered.
const std::string& WhyNoGpu();

// Logs WhyNoGpu(), once, if the kernel's session has a GPU. Asking any earlier
// would start CUDA.
void ReportUnusedGpu(tensorflow::OpKernelConstruction* context);

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_DEVICES_H_
