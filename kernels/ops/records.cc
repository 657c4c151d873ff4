// The ops on records, which run on the CPU alone. SavedModels hold these
// definitions, so a released one may only gain attributes that have defaults.
//
// Records travel as a list: the dense columns, and then for each of `ragged`
// others a vector of values and its splits.

#include "kernels/cpu/key_table/find_records.h"
#include "kernels/cpu/records/unique.h"
#include "kernels/ops/columns.h"
#include "kernels/ops/devices.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/key_types.h"
#include "kernels/ops/registration.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace tf_unique::ops::records {
namespace {

using tensorflow::OpKernelContext;
using tensorflow::Tensor;
using tensorflow::TensorShape;
using tensorflow::shape_inference::DimensionHandle;
using tensorflow::shape_inference::InferenceContext;
using tensorflow::shape_inference::ShapeHandle;

int DenseColumns(int tensors, int ragged) {
  Require(ragged <= tensors / 2, "Each ragged column must have two tensors");
  return tensors - 2 * ragged;
}

// The number of records in the first `tensors` inputs.
DimensionHandle InferCount(InferenceContext* c, int tensors) {
  int ragged;
  ThrowIfError(c->GetAttr("ragged", &ragged));
  const int dense = DenseColumns(tensors, ragged);
  DimensionHandle records = c->UnknownDim();
  for (int i = 0; i < tensors; ++i) {
    ShapeHandle x;
    ThrowIfError(c->WithRankAtLeast(c->input(i), 1, &x));
    if (i >= dense && (i - dense) % 2 == 0) continue;
    DimensionHandle rows;
    ThrowIfError(c->Subtract(c->Dim(x, 0), int64_t{i >= dense}, &rows));
    ThrowIfError(c->Merge(records, rows, &records));
  }
  return records;
}

void InferShapes(InferenceContext* c) {
  const int tensors = c->num_inputs();
  const DimensionHandle records = InferCount(c, tensors);
  for (int i = 0; i < tensors; ++i) {
    ShapeHandle y;
    ThrowIfError(c->ReplaceDim(c->input(i), 0, c->UnknownDim(), &y));
    c->set_output(i, y);
  }
  c->set_output(tensors, c->Vector(records));
  c->set_output(tensors + 1, c->Vector(c->UnknownDim()));
  c->set_output(tensors + 2, c->Vector(c->UnknownDim()));
  c->set_output(tensors + 3, c->Vector(records));
}

// An output that is not wanted has no rows, and nor has a ragged column's `y`.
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
    .Attr("ragged: int >= 0 = 0")
    .SetShapeFn([](InferenceContext* c) {
      return Guarded([c] { InferShapes(c); });
    });

REGISTER_OP("TfUnique>IndexOfRecords")
    .Input("x: T")
    .Input("keys: T")
    .Output("places: out_idx")
    .Attr("T: list(type) >= 1")
    .Attr("out_idx: {int32, int64} = DT_INT32")
    .Attr("equal_nan: bool = false")
    .Attr("ragged: int >= 0 = 0")
    .SetShapeFn([](InferenceContext* c) {
      return Guarded([c] {
        c->set_output(0, c->Vector(InferCount(c, c->num_inputs() / 2)));
      });
    });

class OnRecords : public tensorflow::OpKernel {
 public:
  explicit OnRecords(tensorflow::OpKernelConstruction* context)
      : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("equal_nan", &equal_nan_));
    OP_REQUIRES_OK(context, context->GetAttr("ragged", &ragged_));
  }

 protected:
  int dense_columns(int tensors) const {
    return DenseColumns(tensors, ragged_);
  }

  cpu::Records Read(OpKernelContext* context, const char* name) const {
    tensorflow::OpInputList list;
    ThrowIfError(context->input_list(name, &list));
    cpu::Records records;
    for (int i = 0; i < list.size(); ++i) {
      const Tensor& x = list[i];
      if (!FindKeyType(x.dtype())) {
        Refuse("A column of ", name, " cannot be ",
               tensorflow::DataTypeString(x.dtype()));
      }
      Require(x.dims() > 0, "The columns of ", name,
              " must share their first dimension, but one is a scalar");
      if (i < dense_columns(list.size())) {
        records.push_back(
            DescribeKeys(x.dtype(), x.data(), x.shape().dim_sizes(), 0));
      } else {
        records.push_back(RunsIn(x, list[++i]));
      }
      records.back().equal_nan = equal_nan_;
      const int64_t count = records.back().count;
      Require(count == records[0].count, "The columns of ", name,
              " must share their first dimension, but have ", records[0].count,
              " and ", count, " rows");
      Require(count <= kMaxKeys, name, " must have at most ", kMaxKeys,
              " keys, but has ", count);
    }
    return records;
  }

  static IndexArray NewIndices(OpKernelContext* context, int output,
                               int64_t length) {
    Tensor* tensor;
    ThrowIfError(context->allocate_output(output, {length}, &tensor));
    return {length > 0 ? tensor->data() : nullptr,
            tensor->dtype() == tensorflow::DT_INT64};
  }

 private:
  bool equal_nan_;
  int ragged_;
};

class UniqueRecords : public OnRecords {
 public:
  explicit UniqueRecords(tensorflow::OpKernelConstruction* context)
      : OnRecords(context) {
    OP_REQUIRES_OK(context, context->GetAttr("with_y", &with_y_));
    OP_REQUIRES_OK(context, context->GetAttr("with_count", &with_count_));
  }

  void Compute(OpKernelContext* context) override {
    context->SetStatus(Guarded([&] {
      const cpu::Records records = Read(context, "x");
      const int tensors = context->num_inputs();
      const IndexArray idx = NewIndices(context, tensors, records[0].count);
      Tensor* is_repeat;
      ThrowIfError(context->allocate_output(tensors + 3, {records[0].count},
                                            &is_repeat));
      WithCpu(context, [&](const cpu::Context& cpu) {
        cpu::UniqueRecords(
            cpu, records, idx, is_repeat->flat<bool>().data(),
            [&](int64_t length) { return NewResults(context, length); });
      });
    }));
  }

 private:
  cpu::RecordResults NewResults(OpKernelContext* context,
                                int64_t length) const {
    cpu::RecordResults results;
    const int columns = context->num_inputs();
    for (int c = 0; c < columns; ++c) {
      TensorShape shape = context->input(c).shape();
      const bool is_wanted = with_y_ && c < dense_columns(columns);
      ThrowIfError(shape.SetDimWithStatus(0, is_wanted ? length : 0));
      Tensor* y;
      ThrowIfError(context->allocate_output(c, shape, &y));
      if (is_wanted) results.y.push_back(y->data());
    }
    results.indices = NewIndices(context, columns + 1, length);
    results.count = NewIndices(context, columns + 2, with_count_ ? length : 0);
    return results;
  }

  bool with_y_;
  bool with_count_;
};

class IndexOfRecords : public OnRecords {
 public:
  using OnRecords::OnRecords;

  void Compute(OpKernelContext* context) override {
    context->SetStatus(Guarded([&] {
      const cpu::Records x = Read(context, "x"), keys = Read(context, "keys");
      const int tensors = context->num_inputs() / 2;
      for (int c = 0; c < dense_columns(tensors); ++c) {
        CheckRows(context->input(c).shape(),
                  context->input(tensors + c).shape());
      }
      const IndexArray places = NewIndices(context, 0, x[0].count);
      WithCpu(context, [&](const cpu::Context& cpu) {
        cpu::FindRecords(cpu, x, keys, places);
      });
    }));
  }

 private:
  static void CheckRows(const TensorShape& x, const TensorShape& keys) {
    bool agree = x.dims() == keys.dims();
    for (int d = 1; agree && d < x.dims(); ++d) {
      agree = x.dim_size(d) == keys.dim_size(d);
    }
    if (agree) return;
    Refuse("keys must have x's shape but for the axis, ", x.DebugString(),
           ", but has ", keys.DebugString());
  }
};

[[maybe_unused]] const bool kRegistered = [] {
  RegisterCpuKernel<UniqueRecords>("TfUnique>UniqueRecords");
  RegisterCpuKernel<IndexOfRecords>("TfUnique>IndexOfRecords");
  return true;
}();

}  // namespace
}  // namespace tf_unique::ops::records
