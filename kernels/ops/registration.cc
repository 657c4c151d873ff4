// Registers our ops and their kernels when the library loads.

#include "kernels/ops/registration.h"

#include <string>

#include "kernels/ops/devices.h"
#include "kernels/ops/kernel.h"
#include "kernels/ops/key_types.h"
#include "kernels/ops/shapes.h"
#include "kernels/ops/xla_advice.h"
#include "tensorflow/core/framework/kernel_def.pb.h"
#include "tensorflow/core/framework/kernel_def_builder.h"
#include "tensorflow/core/framework/op.h"

namespace tf_unique::ops {
namespace {

using tensorflow::KernelDefBuilder;

void RegisterDefinition(const Op& op) {
  tensorflow::OpDefBuilder builder(op.name);
  for (const Argument* input : op.inputs) {
    builder.Input(std::string(input->name) + ": " + input->type);
  }
  for (const Argument* output : op.outputs) {
    builder.Output(std::string(output->name) + ": " + output->type);
  }
  for (const Attribute& attribute : op.attributes) {
    builder.Attr(std::string(attribute.name) + ": " + attribute.type);
  }
  builder.SetShapeFn([&op](auto* context) { return InferShapes(op, context); });
  tensorflow::OpRegistry::Global()->Register(
      [builder](tensorflow::OpRegistrationData* data) {
        return builder.Finalize(data);
      });
}

void RegisterKernels(const Op& op) {
  RegisterCpuKernel<Kernel>(op.name);
  for (const char* compiler : {"XLA_CPU_JIT", "XLA_GPU_JIT"}) {
    RegisterKernel<XlaAdvice>(
        KernelDefBuilder(op.name).Device(compiler).Build());
  }
  if (!WhyNoGpu().empty()) return;
  KernelDefBuilder gpu(op.name);
  gpu.Device(tensorflow::DEVICE_GPU);
  if (op.work != Work::kPositions) gpu.TypeConstraint("T", NumericKeyDtypes());
  for (const Argument* input : op.inputs) {
    if (input->is_on_host) gpu.HostMemory(input->name);
  }
  RegisterKernel<Kernel>(gpu.Build());
}

[[maybe_unused]] const bool kRegistered = [] {
  for (const Op& op : OurOps()) {
    RegisterDefinition(op);
    RegisterKernels(op);
  }
  return true;
}();

}  // namespace
}  // namespace tf_unique::ops

// For Python's ctypes, and for hosts that load the library themselves.
extern "C" __attribute__((visibility("default"))) const char*
TfUniqueWhyNoGpu() {
  return tf_unique::ops::WhyNoGpu().c_str();
}
