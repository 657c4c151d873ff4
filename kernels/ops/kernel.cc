#include "kernels/ops/kernel.h"

#include <memory>
#include <new>

#include "kernels/ops/devices.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/host_memory.h"

namespace tf_unique::ops {

using tensorflow::OpKernelContext;
using tensorflow::Tensor;

namespace {

Inputs InputsOf(OpKernelContext* context) {
  Inputs inputs;
  for (int i = 0; i < context->num_inputs(); ++i) {
    const Tensor& input = context->input(i);
    inputs.push_back({input.dtype(), input.shape().dim_sizes(), input.data()});
  }
  return inputs;
}

}  // namespace

Kernel::Kernel(tensorflow::OpKernelConstruction* context)
    : AsyncOpKernel(context),
      op_(OpNamed(type_string())),
      is_on_gpu_(context->device_type() ==
                     tensorflow::DeviceType(tensorflow::DEVICE_GPU) &&
                 input_memory_types()[0] == tensorflow::DEVICE_MEMORY) {
  OP_REQUIRES_OK(context,
                 Guarded([&] { options_ = ReadOptions(op_, context); }));
  if (!is_on_gpu_) ReportUnusedGpu(context);
}

tensorflow::AsyncOpKernel* Kernel::AsAsync() {
  const bool waits =
      is_on_gpu_ && op_.work == Work::kUnique && options_.size < 0;
  return waits ? this : nullptr;
}

void Kernel::ComputeAsync(OpKernelContext* context, DoneCallback done) {
  std::shared_ptr<Plan> plan;
  const auto prepare = [&] {
    plan = std::make_shared<Plan>(op_, options_, InputsOf(context));
    AddOutputs(context, *plan);
  };
  OP_REQUIRES_OK_ASYNC(context, Guarded(prepare), done);
  StartOnGpu(context, plan->request, [plan, done] { done(); });
}

void Kernel::Compute(OpKernelContext* context) {
  const auto run = [&] {
    const Inputs inputs = InputsOf(context);
    try {
      Run(context, inputs);
    } catch (const std::bad_alloc&) {
      // Free the first output's strings, or reporting the error may fail too.
      delete context->release_output(0).tensor;
      throw;
    }
  };
  context->SetStatus(Guarded(run));  // OP_REQUIRES aborts in an async kernel.
}

void Kernel::RunOnDevice(OpKernelContext* context,
                         const AnyRequest& request) const {
  (is_on_gpu_ ? RunOnGpu : RunOnCpu)(context, request);
}

Tensor& Kernel::Allocate(OpKernelContext* context, const Argument& output,
                         const Shape& shape) const {
  const int index = op_.outputs.IndexOf(output);
  const tensorflow::TensorShape tensor_shape(shape);
  if (!is_on_gpu_) {
    const auto dtype = context->expected_output_dtype(index);
    RequireHostCouldHold(tensor_shape.num_elements(),
                         dtype == tensorflow::DT_STRING
                             ? sizeof(tensorflow::tstring)
                             : tensorflow::DataTypeSize(dtype));
  }
  Tensor* tensor;
  ThrowIfError(context->allocate_output(index, tensor_shape, &tensor));
  return *tensor;
}

IndexArray Kernel::AllocateIndices(OpKernelContext* context,
                                   const Argument& output,
                                   const Shape& shape) const {
  if (!op_.outputs.Has(output)) return {};
  const Tensor& tensor = Allocate(context, output, shape);
  return {tensor.NumElements() > 0 ? tensor.data() : nullptr,
          tensor.dtype() == tensorflow::DT_INT64};
}

}  // namespace tf_unique::ops
