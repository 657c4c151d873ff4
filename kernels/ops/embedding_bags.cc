// The ops behind layers.EmbeddingBag, which run on the CPU alone. SavedModels
// hold these definitions, so a released one may only gain attributes that have
// defaults. cpu/embeddings/bags.h describes the arguments.

#include "kernels/cpu/embeddings/bags.h"
#include "kernels/ops/columns.h"
#include "kernels/ops/devices.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/registration.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace tf_unique::ops::embedding_bags {
namespace {

using tensorflow::OpKernelContext;
using tensorflow::Tensor;
using tensorflow::shape_inference::InferenceContext;

// `weights` has an entry for each id, or is empty for ones. The third input is
// the ids or their groups, and the fourth a matrix as wide as the table.

auto RowsAsWideAsTheMatrix(InferenceContext* c) {
  const auto matrix = c->input(3);
  return c->Matrix(c->UnknownDim(),
                   c->Rank(matrix) == 2 ? c->Dim(matrix, 1) : c->UnknownDim());
}

REGISTER_OP("TfUnique>SumBags")
    .Input("splits: int64")
    .Input("weights: T")
    .Input("ids: Tids")
    .Input("table: T")
    .Input("masked_id: int64")
    .Output("sums: T")
    .Attr("T: {float, double}")
    .Attr("Tids: {int32, int64}")
    .SetShapeFn([](InferenceContext* c) {
      c->set_output(0, RowsAsWideAsTheMatrix(c));
      return absl::OkStatus();
    });

// `idx` and `count` are the unique of the ids. An entry whose `idx` is negative
// is left out.
REGISTER_OP("TfUnique>SumBagsTableGradient")
    .Input("splits: int64")
    .Input("weights: T")
    .Input("idx: int32")
    .Input("gradient: T")
    .Input("count: int32")
    .Output("values: T")
    .Attr("T: {float, double}")
    .SetShapeFn([](InferenceContext* c) {
      c->set_output(0, RowsAsWideAsTheMatrix(c));
      return absl::OkStatus();
    });

REGISTER_OP("TfUnique>SumBagsWeightsGradient")
    .Input("splits: int64")
    .Input("weights: T")
    .Input("ids: Tids")
    .Input("table: T")
    .Input("masked_id: int64")
    .Input("gradient: T")
    .Output("of_weights: T")
    .Attr("T: {float, double}")
    .Attr("Tids: {int32, int64}")
    .SetShapeFn([](InferenceContext* c) {
      c->set_output(0, c->input(2));
      return absl::OkStatus();
    });

template <typename Real>
class BagCall {
 public:
  explicit BagCall(OpKernelContext* context) : context_(context) {
    const Tensor &weights = input(1), &ids = input(2);
    const bool has_weights = weights.NumElements() > 0;
    Require(ids.dims() == 1 && input(3).dims() == 2,
            "ids must be a vector, and the table a matrix");
    Require(std::max(ids.NumElements(), input(0).NumElements()) <= kMaxKeys,
            "There must be fewer than 2^31 ids and bags");
    Require(!has_weights || weights.shape() == ids.shape(),
            "There must be a weight for each id");
    bags = {SplitsIn(input(0), ids.NumElements()), ids.NumElements(),
            has_weights ? DataOf(weights) : nullptr, input(3).dim_size(1)};
  }

  const Tensor& input(int number) const { return context_->input(number); }

  cpu::BagRows<Real> Rows() const {
    Require(input(4).dims() == 0, "masked_id must be a scalar");
    return {DataOf(input(3)),
            input(3).dim_size(0),
            {input(2).data(), input(2).dtype() == tensorflow::DT_INT64},
            *static_cast<const int64_t*>(input(4).data())};
  }

  const Real* Gradient(int number) const {
    const Tensor& gradient = input(number);
    Require(gradient.dims() == 2 &&
                gradient.dim_size(0) == bags.segments.count &&
                gradient.dim_size(1) == bags.width,
            "The gradient must have a row for each bag, as wide as the table");
    return DataOf(gradient);
  }

  Real* NewOutput(absl::Span<const int64_t> dimensions) const {
    tensorflow::TensorShape shape;
    ThrowIfError(tensorflow::TensorShape::BuildTensorShape(dimensions, &shape));
    Tensor* output;
    ThrowIfError(context_->allocate_output(0, shape, &output));
    return DataOf(*output);
  }

  cpu::Bags<Real> bags;

 private:
  static Real* DataOf(const Tensor& tensor) {
    return static_cast<Real*>(tensor.data());
  }

  OpKernelContext* context_;
};

struct SumBags {
  template <typename Real>
  static void Run(const cpu::Context& cpu, const BagCall<Real>& call) {
    cpu::SumBags(cpu, call.bags, call.Rows(),
                 call.NewOutput({call.bags.segments.count, call.bags.width}));
  }
};

struct TableGradient {
  template <typename Real>
  static void Run(const cpu::Context& cpu, const BagCall<Real>& call) {
    const int64_t groups = call.input(4).NumElements();
    Require(groups <= kMaxKeys, "count must have fewer than 2^31 entries");
    const Grouping by_id{{call.input(2).data()},
                         call.bags.entries,
                         {call.input(4).data()},
                         groups,
                         /*checks_idx=*/false};
    cpu::BagsTableGradient(cpu, call.bags, by_id, call.Gradient(3),
                           call.NewOutput({groups, call.bags.width}));
  }
};

struct WeightsGradient {
  template <typename Real>
  static void Run(const cpu::Context& cpu, const BagCall<Real>& call) {
    cpu::BagsWeightsGradient(cpu, call.bags, call.Rows(), call.Gradient(5),
                             call.NewOutput({call.bags.entries}));
  }
};

template <typename Work>
class BagKernel : public tensorflow::OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    context->SetStatus(Guarded([&] {
      WithCpu(context, [&](const cpu::Context& cpu) {
        if (output_type(0) == tensorflow::DT_FLOAT) {
          return Work::Run(cpu, BagCall<float>(context));
        }
        Work::Run(cpu, BagCall<double>(context));
      });
    }));
  }
};

[[maybe_unused]] const bool kRegistered = [] {
  RegisterCpuKernel<BagKernel<SumBags>>("TfUnique>SumBags");
  RegisterCpuKernel<BagKernel<TableGradient>>("TfUnique>SumBagsTableGradient");
  RegisterCpuKernel<BagKernel<WeightsGradient>>(
      "TfUnique>SumBagsWeightsGradient");
  return true;
}();

}  // namespace
}  // namespace tf_unique::ops::embedding_bags
