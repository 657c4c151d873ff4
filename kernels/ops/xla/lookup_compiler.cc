#include "kernels/ops/xla/bounded_array.h"
#include "kernels/ops/xla/compiler_kernel.h"
#include "kernels/ops/xla/custom_call.h"

namespace tf_unique::ops {

// The padding of x is looked up too, which does no harm.
void LookupCompiler::Emit(tensorflow::XlaOpKernelContext* context,
                          const Inputs& inputs) const {
  const BoundedArray x(context->Input(0)), keys(context->Input(1));
  LookupSpec spec{PlanLookup(inputs[0], inputs[1])};
  const bool is_int64 = output_type(0) == tensorflow::DT_INT64;
  spec.request.places.is_int64 = is_int64;
  const xla::XlaOp call =
      EmitCall(spec.ToConfig(), {x.padded, keys.padded, keys.Size(0)},
               {Laid(x.type, x.bounds), Laid(keys.type, keys.bounds),
                Laid(xla::S32, {})},
               {Laid(is_int64 ? xla::S64 : xla::S32, x.bounds)});
  context->SetOutput(0, WithSizes(xla::GetTupleElement(call, 0), x.sizes));
}

}  // namespace tf_unique::ops
