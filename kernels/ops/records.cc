// Unique over the columns of records, on the CPU alone. SavedModels hold this
// definition, so it may only gain attributes that have defaults.

#include "kernels/cpu/records/unique.h"
#include "kernels/ops/devices.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/key_types.h"
#include "kernels/ops/registration.h"
#include "tensorflow/core/framework/kernel_def_builder.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace tf_unique::ops::records {
namespace {

using tensorflow::OpKernelContext;
using tensorflow::Tensor;
using tensorflow::TensorShape;
using tensorflow::shape_inference::InferenceContext;

absl::Status InferShapes(InferenceContext* c) {
  const int columns = c->num_inputs();
  auto records = c->UnknownDim();
  for (int i = 0; i < columns; ++i) {
    tensorflow::shape_inference::ShapeHandle x, y;
    TF_RETURN_IF_ERROR(c->WithRankAtLeast(c->input(i), 1, &x));
    TF_RETURN_IF_ERROR(c->Merge(records, c->Dim(x, 0), &records));
    TF_RETURN_IF_ERROR(c->ReplaceDim(x, 0, c->UnknownDim(), &y));
    c->set_output(i, y);
  }
  c->set_output(columns, c->Vector(records));
  c->set_output(columns + 1, c->Vector(c->UnknownDim()));
  c->set_output(columns + 2, c->Vector(c->UnknownDim()));
  c->set_output(columns + 3, c->Vector(records));
  return absl::OkStatus();
}

// An output that is not wanted has no rows.
REGISTER_OP("TfUnique>UniqueRecords")
    .Input("x: T")
    .Output("y: T")
    .Output("idx: out_idx")
    .Output("indices: out_idx")
    .Output("count: out_idx")
    .Output("is_repeat: bool")
    .Attr("T: list(type) >= 1")
    .Attr("out_idx: {int32, int64} = DT_INT32")
    .Attr("equal_nan: bool = false")
    .Attr("with_y: bool = true")
    .Attr("with_count: bool = false")
    .SetShapeFn(InferShapes);

class UniqueRecords : public tensorflow::OpKernel {
 public:
  explicit UniqueRecords(tensorflow::OpKernelConstruction* context)
      : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("equal_nan", &equal_nan_));
    OP_REQUIRES_OK(context, context->GetAttr("with_y", &with_y_));
    OP_REQUIRES_OK(context, context->GetAttr("with_count", &with_count_));
  }

  void Compute(OpKernelContext* context) override {
    context->SetStatus(Guarded([&] {
      const cpu::Records records = Read(context);
      const IndexArray idx =
          NewIndices(context, records.size(), records[0].count);
      Tensor* is_repeat;
      ThrowIfError(context->allocate_output(records.size() + 3,
                                            {records[0].count}, &is_repeat));
      WithCpu(context, [&](const cpu::Context& cpu) {
        cpu::UniqueRecords(
            cpu, records, idx, is_repeat->flat<bool>().data(),
            [&](int64_t length) { return NewResults(context, length); });
      });
    }));
  }

 private:
  cpu::Records Read(OpKernelContext* context) const {
    cpu::Records records;
    for (int c = 0; c < context->num_inputs(); ++c) {
      const Tensor &x = context->input(c), &front = context->input(0);
      Require(FindKeyType(x.dtype()), "A column of x cannot be ",
              tensorflow::DataTypeString(x.dtype()));
      if (x.dims() == 0 || x.dim_size(0) != front.dim_size(0)) {
        Refuse("The columns of x must share their first dimension, but have ",
               "the shapes ", front.shape().DebugString(), " and ",
               x.shape().DebugString());
      }
      Require(x.dim_size(0) <= kMaxKeys, "x must have at most ", kMaxKeys,
              " keys, but has ", x.dim_size(0));
      records.push_back(
          DescribeKeys(x.dtype(), x.data(), x.shape().dim_sizes(), 0));
      records.back().equal_nan = equal_nan_;
    }
    return records;
  }

  cpu::RecordResults NewResults(OpKernelContext* context,
                                int64_t length) const {
    cpu::RecordResults results;
    const int columns = context->num_inputs();
    for (int c = 0; c < columns; ++c) {
      TensorShape shape = context->input(c).shape();
      ThrowIfError(shape.SetDimWithStatus(0, with_y_ ? length : 0));
      Tensor* y;
      ThrowIfError(context->allocate_output(c, shape, &y));
      if (with_y_) results.y.push_back(y->data());
    }
    results.indices = NewIndices(context, columns + 1, length);
    results.count = NewIndices(context, columns + 2, with_count_ ? length : 0);
    return results;
  }

  static IndexArray NewIndices(OpKernelContext* context, int output,
                               int64_t length) {
    Tensor* tensor;
    ThrowIfError(context->allocate_output(output, {length}, &tensor));
    return {length > 0 ? tensor->data() : nullptr,
            tensor->dtype() == tensorflow::DT_INT64};
  }

  bool equal_nan_;
  bool with_y_;
  bool with_count_;
};

[[maybe_unused]] const bool kRegistered = [] {
  RegisterKernel<UniqueRecords>(
      tensorflow::KernelDefBuilder("TfUnique>UniqueRecords")
          .Device(tensorflow::DEVICE_CPU)
          .Build());
  return true;
}();

}  // namespace
}  // namespace tf_unique::ops::records
