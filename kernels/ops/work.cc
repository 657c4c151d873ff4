// What the Kernel does for each kind of op.

#include <functional>

#include "kernels/ops/kernel.h"
#include "kernels/ops/strings.h"

namespace tf_unique::ops {

using tensorflow::OpKernelContext;

void Kernel::Run(OpKernelContext* context, const Inputs& inputs) const {
  switch (op_.work) {
    case Work::kUnique:
      return FindUnique(context, inputs);
    case Work::kReduce:
      return Reduce(context, inputs);
    case Work::kPositions:
      return ListPositions(context, inputs);
    case Work::kLookup:
      return LookUp(context, inputs);
  }
}

void Kernel::FindUnique(OpKernelContext* context, const Inputs& inputs) const {
  Plan plan(op_, options_, inputs);
  Request& request = plan.request;
  request.idx = AllocateIndices(context, kIdx, plan.IdxShape());
  request.y_splits = AllocateIndices(context, kYSplits, plan.YSplitsShape());
  const auto allocate_results = [&](int64_t length) {
    return AllocateResults(context, plan, length);
  };
  request.allocate_results = std::cref(allocate_results);
  RunOnDevice(context, request);
}

Results Kernel::AllocateResults(OpKernelContext* context, const Plan& plan,
                                int64_t length) const {
  const Shape y_shape = plan.YShape(length);
  const Keys& keys = plan.request.keys;
  if (keys.kind == Kind::kString && plan.request.fill && length > keys.count) {
    RequireRoomForCopies(plan.request.fill,
                         (length - keys.count) * keys.parts_per_key());
  }
  void* y = nullptr;
  if (length == keys.count && !options_.sorted && !plan.request.has_size()) {
    // No key repeats, so y shares the memory of x, as a reshape would.
    tensorflow::Tensor same;
    Require(same.CopyFrom(context->input(0), tensorflow::TensorShape(y_shape)),
            "y must have as many elements as x");
    context->set_output(op_.outputs.IndexOf(kY), same);
  } else {
    y = Allocate(context, kY, y_shape).data();
  }
  return {y, AllocateIndices(context, kIndices, plan.IndicesShape(length)),
          AllocateIndices(context, kCount, plan.CountShape(length))};
}

void Kernel::Reduce(OpKernelContext* context, const Inputs& inputs) const {
  ReducePlan plan(options_, inputs[0], inputs[1], inputs[2]);
  plan.request.reduced = Allocate(context, kReduced, plan.reduced_shape).data();
  RunOnDevice(context, plan.request);
}

void Kernel::ListPositions(OpKernelContext* context,
                           const Inputs& inputs) const {
  const Grouping grouping = PlanGrouping(options_, inputs[0], inputs[1]);
  const IndexArray positions =
      AllocateIndices(context, kPositions, {grouping.keys});
  void* splits =
      Allocate(context, kPositionSplits, {grouping.groups + 1}).data();
  RunOnDevice(context, PositionsRequest{grouping, positions,
                                        static_cast<int64_t*>(splits)});
}

void Kernel::LookUp(OpKernelContext* context, const Inputs& inputs) const {
  LookupRequest request = PlanLookup(inputs[0], inputs[1]);
  request.places = AllocateIndices(context, kPlaces, inputs[0].shape);
  RunOnDevice(context, request);
}

}  // namespace tf_unique::ops
