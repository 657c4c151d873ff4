// Makes strings from text as Arrow holds it, on all threads. It runs eagerly,
// while input is converted, so no graph holds it.

#include "kernels/cpu/runtime/parallel.h"
#include "kernels/ops/columns.h"
#include "kernels/ops/devices.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/registration.h"
#include "kernels/ops/strings.h"
#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"

namespace tf_unique::ops::text {
namespace {

// String i is the run `rows[i]` of `bytes`.
REGISTER_OP("TfUnique>TakeText")
    .Input("bytes: uint8")
    .Input("splits: Tsplits")
    .Input("rows: int64")
    .Output("strings: string")
    .Attr("Tsplits: {int32, int64}")
    .SetShapeFn(tensorflow::shape_inference::UnknownShape);

class TakeText : public tensorflow::OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(tensorflow::OpKernelContext* context) override {
    context->SetStatus(Guarded([&] {
      const cpu::Column text = RunsIn(context->input(0), context->input(1));
      const tensorflow::Tensor& wanted = context->input(2);
      const auto* rows = static_cast<const int64_t*>(wanted.data());
      tensorflow::Tensor* output;
      ThrowIfError(context->allocate_output(0, wanted.shape(), &output));
      auto* strings = static_cast<tensorflow::tstring*>(output->data());
      WithCpu(context, [&](const cpu::Context& cpu) {
        cpu::ForEachIndex(cpu, wanted.NumElements(), [&](int64_t i) {
          Require(rows[i] >= 0 && rows[i] < text.count,
                  "A category or row must be in [0, ", text.count, "), but is ",
                  rows[i]);
          kTensorStrings.assign(strings + i, text.Bytes(rows[i]));
        });
      });
    }));
  }
};

[[maybe_unused]] const bool kRegistered = [] {
  RegisterCpuKernel<TakeText>("TfUnique>TakeText");
  return true;
}();

}  // namespace
}  // namespace tf_unique::ops::text
