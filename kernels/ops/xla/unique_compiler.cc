#include "kernels/ops/xla/bounded_array.h"
#include "kernels/ops/xla/compiler_kernel.h"
#include "kernels/ops/xla/spec.h"

namespace tf_unique::ops {
namespace {

using tensorflow::XlaOpKernelContext;
using xla::XlaOp;

// Plans the call as if each bound were exact.
Plan PlanAtBounds(const Op& op, const Options& options,
                  XlaOpKernelContext* context, Inputs inputs) {
  int64_t axis = 0;
  const int index = op.inputs.IndexOf(kAxis);
  if (index >= 0 && inputs[index].elements() == 1) {
    std::vector<int64_t> entries;
    ThrowIfError(context->ConstantInputReshapedToIntVector(index, &entries));
    axis = entries.empty() ? 0 : entries[0];  // A mask may have left nothing.
    if (entries.empty()) inputs[index].shape = {0};
    inputs[index].dtype = tensorflow::DT_INT64;
    inputs[index].data = &axis;
  }
  return Plan(op, options, inputs);
}

}  // namespace

void UniqueCompiler::Emit(XlaOpKernelContext* context,
                          const Inputs& inputs) const {
  const Plan plan = PlanAtBounds(op_, options_, context, inputs);
  const int axis = plan.axis();
  UniqueSpec spec{plan.request};
  Keys& keys = spec.request.keys;

  // Moves the keys ahead of the padding.
  const BoundedArray given(context->Input(0));
  const bool by_rows = op_.scope == Scope::kRows;
  Require(!by_rows || (!options_.ragged && !given.sizes[1]),
          "Under XLA, unique_per_row takes a dense x whose rows have a length "
          "that is known when compiling");
  const bool reshapes =
      options_.flatten && !given.IsPaddedOnlyAtTheEnd() && !given.IsEmpty();
  BoundedArray x = given;
  if (reshapes) {
    x = BoundedArray(given.Flatten());
    x.sizes[0] = given.Elements();
  }
  // Equal padding changes neither the equality of slices nor their order.
  if (!options_.flatten) x.SetPadding(0, axis);
  spec.has_key_count =
      keys.count > 0 && x.rank() > 0 && x.sizes[axis].has_value();
  // XLA crashes on changing the layout of an empty array.
  const int outermost = spec.has_key_count && !x.IsEmpty() ? axis : 0;
  if (outermost > 0) {
    keys.inner *= keys.outer;
    keys.outer = 1;
  }

  spec.indices_are_int64 =
      output_type(op_.outputs.IndexOf(kIdx)) == tensorflow::DT_INT64;
  spec.request.y_splits.is_int64 =
      by_rows &&
      output_type(op_.outputs.IndexOf(kYSplits)) == tensorflow::DT_INT64;
  spec.wants_idx = options_.with_idx;
  spec.wants_indices = options_.with_indices;
  const auto index_type = spec.indices_are_int64 ? xla::S64 : xla::S32;
  const int64_t room = spec.request.has_size() ? options_.size : keys.count;
  const bool reshapes_idx = reshapes && options_.with_idx;
  const XlaOp key_count = options_.flatten ? x.Elements()
                          : by_rows        ? x.Size(0) * x.Size(1)
                                           : x.Size(axis);
  const XlaOp fill = options_.num_fill_values > 0
                         ? context->Input(op_.inputs.IndexOf(kFillValue))
                         : x.Zero();
  const XlaOp call = EmitCall(
      ToText(spec), {x.padded, key_count, fill},
      {ShapeWithLayout(x.type, x.bounds, outermost),
       ShapeWithLayout(xla::S32, {}), ShapeWithLayout(x.type, {})},
      {ShapeWithLayout(x.type, plan.YShape(room), outermost),
       ShapeWithLayout(index_type, reshapes_idx ? x.bounds : plan.IdxShape()),
       ShapeWithLayout(index_type, plan.IndicesShape(room)),
       ShapeWithLayout(index_type, plan.CountShape(room)),
       ShapeWithLayout(spec.request.y_splits.is_int64 ? xla::S64 : xla::S32,
                       plan.YSplitsShape()),
       ShapeWithLayout(xla::S32, {})});

  // The shape function promises a static length in the same cases.
  std::optional<XlaOp> length;
  if (!spec.request.has_size() && (room > 1 || spec.has_key_count)) {
    length = xla::GetTupleElement(call, kResultLength);
  }
  const auto take = [&](CallResult result, bool is_wanted, const Sizes& sizes) {
    return WithSizes(xla::GetTupleElement(call, result),
                     is_wanted ? sizes : Sizes{}, 1 + result);
  };
  Sizes y_sizes = options_.flatten ? Sizes(1) : x.sizes;
  if (by_rows) y_sizes.erase(y_sizes.begin() + 1);
  y_sizes[axis] = length;
  XlaOp idx = take(kResultIdx, options_.with_idx && !reshapes,
                   options_.flatten ? x.sizes : Sizes{x.sizes[axis]});
  if (reshapes_idx) idx = WithSizes(given.Unflatten(idx), given.sizes);

  const auto set = [&](const Argument& output, XlaOp value) {
    if (op_.outputs.Has(output))
      context->SetOutput(op_.outputs.IndexOf(output), value);
  };
  // This reshape drops the call's layout, in which XLA cannot return a y that
  // has a run-time size of at most 1 between two other dimensions.
  const XlaOp y =
      xla::Reshape(xla::GetTupleElement(call, kResultY), plan.YShape(room));
  set(kY, WithSizes(y, y_sizes, 1 + kResultY));
  set(kIdx, idx);
  set(kIndices, take(kResultIndices, options_.with_indices, {length}));
  set(kCount, take(kResultCount, options_.with_count, {length}));
  if (by_rows) {
    Sizes splits(1);
    if (x.sizes[0]) splits[0] = *x.sizes[0] + x.Constant(1);
    set(kYSplits, take(kResultYSplits, true, splits));
  }
}

}  // namespace tf_unique::ops
