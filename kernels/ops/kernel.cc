#include "kernels/ops/kernel.h"

#include <functional>
#include <new>

#include "kernels/ops/devices.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/host_memory.h"
#include "kernels/ops/key_types.h"
#include "kernels/ops/shapes.h"
#include "kernels/ops/strings.h"

namespace tf_unique::ops {

using tensorflow::OpKernelContext;
using tensorflow::Tensor;
using tensorflow::TensorShape;

UniqueKernel::UniqueKernel(tensorflow::OpKernelConstruction* context,
                           Scope scope)
    : OpKernel(context),
      scope_(scope),
      is_on_gpu_(context->device_type() ==
                 tensorflow::DeviceType(tensorflow::DEVICE_GPU)) {
  OP_REQUIRES_OK(context, Guarded([&] { options_ = ReadOptions(context); }));
  if (num_outputs() > kCount) {
    indices_output_ = kIndices;
    count_output_ = kCount;
  } else if (num_outputs() == 3) {  // TensorFlow's ops with counts.
    count_output_ = 2;
    options_.with_count = true;
  }
}

void UniqueKernel::Compute(OpKernelContext* context) {
  const auto run = [&] {
    try {
      Run(context);
    } catch (const std::bad_alloc&) {
      // Its strings may hold the memory that is needed to report this.
      delete context->release_output(kY).tensor;
      throw;
    }
  };
  OP_REQUIRES_OK(context, Guarded(run));
}

void UniqueKernel::Run(OpKernelContext* context) const {
  const Tensor& x = context->input(0);
  Request request;
  const Layout layout = scope_ == Scope::kRows ? ReadRows(context, request)
                                               : ReadAxis(context, request);
  request.keys = DescribeKeys(x, layout.shape, layout.axis);
  CheckKeyCount(request.keys.count);
  request.keys.equal_nan = options_.equal_nan;
  request.scope = scope_;
  request.algorithm = options_.algorithm;
  request.sorted = options_.sorted;
  request.size = options_.size;
  request.wants_counts = options_.with_count;
  request.inverse = AllocateIndices(
      context, kIdx, options_.with_idx,
      layout.is_flattened ? x.shape() : TensorShape({request.keys.count}));
  if (scope_ == Scope::kRows) {
    request.result_splits = AllocateIndices(
        context, kYSplits, /*is_wanted=*/true, {request.rows.count + 1});
  }
  const auto allocate_results = [&](int64_t length) {
    return AllocateResults(context, request, layout, length);
  };
  request.allocate_results = std::cref(allocate_results);
  (is_on_gpu_ ? RunOnGpu : RunOnCpu)(context, request);
}

UniqueKernel::Layout UniqueKernel::ReadAxis(OpKernelContext* context,
                                            Request& request) const {
  const Tensor& x = context->input(0);
  if (context->num_inputs() == 1) {
    CheckIsVector(x.dims());
    return Layout{x.shape()};
  }
  const Tensor& axis = context->input(1);
  const int fill_values = context->num_inputs() - 2;
  CheckAxisShape(options_, axis.dims(), axis.NumElements());
  if (fill_values > 0) {
    CheckFillValue(options_, fill_values, context->input(2).dims());
    request.fill = context->input(2).data();
  }
  if (options_.flatten) return Layout{{x.NumElements()}, 0, true};
  return Layout{x.shape(), ResolveAxis(axis, x.dims())};
}

UniqueKernel::Layout UniqueKernel::ReadRows(OpKernelContext* context,
                                            Request& request) const {
  const Tensor& x = context->input(0);
  const Tensor& splits = context->input(1);
  CheckRowShapes(options_, x.dims(), splits.dims(), splits.NumElements());
  if (options_.ragged) {
    request.rows = ReadRowSplits(splits, x.NumElements());
  } else if (x.dim_size(0) == INT64_MAX) {
    throw std::bad_alloc();  // Its splits could not even be counted.
  } else {
    request.rows = {x.dim_size(0), nullptr, false, x.dim_size(1)};
  }
  return Layout{{x.NumElements()}, 0, true};
}

Results UniqueKernel::AllocateResults(OpKernelContext* context,
                                      const Request& request,
                                      const Layout& layout,
                                      int64_t length) const {
  auto dimensions = layout.shape.dim_sizes();
  dimensions[layout.axis] = length;
  CheckResultShape(dimensions);
  const Keys& keys = request.keys;
  if (keys.kind == Kind::kString && request.fill && length > keys.count) {
    RequireRoomForCopies(request.fill,
                         (length - keys.count) * keys.parts_per_key());
  }
  return {
      Allocate(context, kY, TensorShape(dimensions)).data(),
      AllocateIndices(context, indices_output_, options_.with_indices,
                      {length}),
      AllocateIndices(context, count_output_, options_.with_count, {length})};
}

Tensor& UniqueKernel::Allocate(OpKernelContext* context, int output,
                               const TensorShape& shape) const {
  if (!is_on_gpu_) {
    const auto dtype = context->expected_output_dtype(output);
    RequireHostCouldHold(shape.num_elements(),
                         dtype == tensorflow::DT_STRING
                             ? sizeof(tensorflow::tstring)
                             : tensorflow::DataTypeSize(dtype));
  }
  Tensor* tensor;
  ThrowIfError(context->allocate_output(output, shape, &tensor));
  return *tensor;
}

IndexArray UniqueKernel::AllocateIndices(OpKernelContext* context, int output,
                                         bool is_wanted,
                                         const TensorShape& shape) const {
  if (output < 0) return {};
  const Tensor& tensor =
      Allocate(context, output, is_wanted ? shape : TensorShape({0}));
  return {tensor.NumElements() > 0 ? tensor.data() : nullptr,
          tensor.dtype() == tensorflow::DT_INT64};
}

}  // namespace tf_unique::ops
