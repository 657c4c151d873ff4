// Lends TensorFlow's allocator, threads and stream to the layers below.

#ifndef KERNELS_OPS_DEVICES_H_
#define KERNELS_OPS_DEVICES_H_

#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "kernels/core/any_request.h"
#include "kernels/cpu/runtime/context.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_unique::ops {

// These four may throw.
void WithCpu(tensorflow::OpKernelContext* context,
             absl::FunctionRef<void(const cpu::Context&)> work);
void WithCpu(tensorflow::DeviceBase& device,
             absl::FunctionRef<void(const cpu::Context&)> work);
void RunOnCpu(tensorflow::OpKernelContext* context, const AnyRequest& request);
void RunOnGpu(tensorflow::OpKernelContext* context, const AnyRequest& request);

// As RunOnGpu(), but it holds no thread while it waits for the GPU. It sets the
// context's status and then calls `done`, which may free the request.
void StartOnGpu(tensorflow::OpKernelContext* context, const Request& request,
                std::function<void()> done);

// Empty if GPU kernels may be registered.
const std::string& WhyNoGpu();

// Logs WhyNoGpu(), once, if the kernel's session has a GPU. Asking any earlier
// would start CUDA.
void ReportUnusedGpu(tensorflow::OpKernelConstruction* context);

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_DEVICES_H_
