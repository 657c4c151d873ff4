#include "kernels/ops/xla/compiler_kernel.h"

#include <algorithm>
#include <vector>

#include "kernels/ops/plan.h"
#include "kernels/ops/xla/bounded_array.h"
#include "kernels/ops/xla/custom_call.h"

namespace tf_unique::ops {
namespace {

using tensorflow::XlaOpKernelContext;
using xla::XlaOp;

// Row-major, but with `outermost` first in memory. XLA copies an operand into
// the layout that a call asks for.
xla::Shape Laid(xla::PrimitiveType type, const Shape& bounds,
                int outermost = 0) {
  std::vector<int64_t> minor_to_major;
  for (int i = bounds.size() - 1; i >= 0; --i) {
    if (i != outermost) minor_to_major.push_back(i);
  }
  if (!bounds.empty()) minor_to_major.push_back(outermost);
  return xla::ShapeUtil::MakeShapeWithDenseLayout(type, bounds, minor_to_major);
}

// Plans the call as if each bound were exact.
Plan PlanAtBounds(const Op& op, const Options& options,
                  XlaOpKernelContext* context) {
  Inputs inputs;
  for (int i = 0; i < context->num_inputs(); ++i) {
    inputs.push_back(
        {context->input_type(i), context->InputShape(i).dim_sizes(), nullptr});
  }
  int64_t axis = 0;
  const int index = op.inputs.IndexOf(kAxis);
  if (index >= 0 && inputs[index].elements() == 1) {
    std::vector<int64_t> entries;
    ThrowIfError(context->ConstantInputReshapedToIntVector(index, &entries));
    axis = entries[0];
    inputs[index].dtype = tensorflow::DT_INT64;
    inputs[index].data = &axis;
  }
  return Plan(op, options, inputs);
}

}  // namespace

CompilerKernel::CompilerKernel(tensorflow::OpKernelConstruction* context)
    : XlaOpKernel(context), op_(OpNamed(type_string())) {
  OP_REQUIRES_OK(context,
                 Guarded([&] { options_ = ReadOptions(op_, context); }));
}

void CompilerKernel::Compile(XlaOpKernelContext* context) {
  OP_REQUIRES_OK(context, Guarded([&] { Emit(context); }));
}

void CompilerKernel::Emit(XlaOpKernelContext* context) const {
  const Plan plan = PlanAtBounds(op_, options_, context);
  const int axis = plan.axis();
  CallSpec spec{plan.request};
  Keys& keys = spec.request.keys;

  // Brings the true keys to the front of the array.
  const BoundedArray given(context->Input(0));
  const bool reshapes = options_.flatten && !given.IsPaddedOnlyAtTheEnd();
  BoundedArray x =
      reshapes
          ? BoundedArray(xla::DynamicReshape(
                context->Input(0), {given.Elements()}, {keys.count}, {true}))
          : given;
  if (!options_.flatten) x.ZeroPaddingExceptAlong(axis);
  spec.has_key_count = x.rank() > 0 && x.sizes[axis].has_value();
  const int outermost = spec.has_key_count ? axis : 0;
  if (outermost > 0) {
    keys.inner *= keys.outer;
    keys.outer = 1;
  }

  spec.indices_are_int64 =
      output_type(op_.outputs.IndexOf(kIdx)) == tensorflow::DT_INT64;
  spec.wants_idx = options_.with_idx;
  spec.wants_indices = options_.with_indices;
  const auto index_type = spec.indices_are_int64 ? xla::S64 : xla::S32;
  const int64_t room = spec.request.has_size() ? options_.size : keys.count;
  const bool reshapes_idx = reshapes && options_.with_idx;
  const XlaOp call = xla::CustomCallWithLayout(
      context->builder(), kCustomCallName,
      {x.padded, options_.flatten ? x.Elements() : x.Size(axis),
       options_.num_fill_values > 0
           ? context->Input(op_.inputs.IndexOf(kFillValue))
           : x.Zero()},
      xla::ShapeUtil::MakeTupleShape(
          {Laid(x.type, plan.YShape(room), outermost),
           Laid(index_type, reshapes_idx ? x.bounds : plan.IdxShape()),
           Laid(index_type, plan.IndicesShape(room)),
           Laid(index_type, plan.CountShape(room)), Laid(xla::S32, {})}),
      {Laid(x.type, x.bounds, outermost), Laid(xla::S32, {}), Laid(x.type, {})},
      spec.ToConfig(), /*has_side_effect=*/false, {}, nullptr,
      xla::SCHEDULE_NONE,
      TFU_HAS_XLA_FFI ? xla::API_VERSION_TYPED_FFI
                      : xla::API_VERSION_STATUS_RETURNING_UNIFIED);

  // The shape function promises a static length in the same cases.
  std::optional<XlaOp> length;
  if (!spec.request.has_size() && (room > 1 || spec.has_key_count)) {
    length = xla::GetTupleElement(call, kResultLength);
  }
  const auto take = [&](CallResult result, bool is_wanted, const Sizes& sizes) {
    return WithSizes(xla::GetTupleElement(call, result),
                     is_wanted ? sizes : Sizes{});
  };
  Sizes y_sizes = options_.flatten ? Sizes(1) : x.sizes;
  y_sizes[axis] = length;
  XlaOp idx = take(kResultIdx, options_.with_idx,
                   options_.flatten ? x.sizes : Sizes{x.sizes[axis]});
  if (reshapes_idx) idx = given.Unflatten(idx);

  const auto set = [&](const Argument& output, XlaOp value) {
    if (op_.outputs.Has(output))
      context->SetOutput(op_.outputs.IndexOf(output), value);
  };
  set(kY, take(kResultY, true, y_sizes));
  set(kIdx, idx);
  set(kIndices, take(kResultIndices, options_.with_indices, {length}));
  set(kCount, take(kResultCount, options_.with_count, {length}));
}

}  // namespace tf_unique::ops
