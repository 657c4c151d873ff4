#include "kernels/ops/kernel.h"

#include <functional>
#include <new>

#include "kernels/ops/devices.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/host_memory.h"
#include "kernels/ops/strings.h"

namespace tf_unique::ops {

using tensorflow::OpKernelContext;
using tensorflow::Tensor;

UniqueKernel::UniqueKernel(tensorflow::OpKernelConstruction* context)
    : OpKernel(context),
      op_(OpNamed(type_string())),
      is_on_gpu_(context->device_type() ==
                     tensorflow::DeviceType(tensorflow::DEVICE_GPU) &&
                 input_memory_types()[0] == tensorflow::DEVICE_MEMORY) {
  OP_REQUIRES_OK(context,
                 Guarded([&] { options_ = ReadOptions(op_, context); }));
  if (!is_on_gpu_) ReportUnusedGpu(context);
}

void UniqueKernel::Compute(OpKernelContext* context) {
  const auto run = [&] {
    try {
      Run(context);
    } catch (const std::bad_alloc&) {
      // Its strings may hold the memory that is needed to report this.
      delete context->release_output(op_.outputs.IndexOf(kY)).tensor;
      throw;
    }
  };
  OP_REQUIRES_OK(context, Guarded(run));
}

void UniqueKernel::Run(OpKernelContext* context) const {
  Inputs inputs;
  for (int i = 0; i < context->num_inputs(); ++i) {
    const Tensor& input = context->input(i);
    inputs.push_back({input.dtype(), input.shape().dim_sizes(), input.data()});
  }
  Plan plan(op_, options_, inputs);
  Request& request = plan.request;
  request.idx = AllocateIndices(context, kIdx, plan.IdxShape());
  request.y_splits = AllocateIndices(context, kYSplits, plan.YSplitsShape());
  const auto allocate_results = [&](int64_t length) {
    return AllocateResults(context, plan, length);
  };
  request.allocate_results = std::cref(allocate_results);
  (is_on_gpu_ ? RunOnGpu : RunOnCpu)(context, request);
}

Results UniqueKernel::AllocateResults(OpKernelContext* context,
                                      const Plan& plan, int64_t length) const {
  const Shape y_shape = plan.YShape(length);
  const Keys& keys = plan.request.keys;
  if (keys.kind == Kind::kString && plan.request.fill && length > keys.count) {
    RequireRoomForCopies(plan.request.fill,
                         (length - keys.count) * keys.parts_per_key());
  }
  return {Allocate(context, kY, y_shape).data(),
          AllocateIndices(context, kIndices, plan.IndicesShape(length)),
          AllocateIndices(context, kCount, plan.CountShape(length))};
}

Tensor& UniqueKernel::Allocate(OpKernelContext* context, const Argument& output,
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

IndexArray UniqueKernel::AllocateIndices(OpKernelContext* context,
                                         const Argument& output,
                                         const Shape& shape) const {
  if (!op_.outputs.Has(output)) return {};
  const Tensor& tensor = Allocate(context, output, shape);
  return {tensor.NumElements() > 0 ? tensor.data() : nullptr,
          tensor.dtype() == tensorflow::DT_INT64};
}

}  // namespace tf_unique::ops
