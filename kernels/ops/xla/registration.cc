// Lets XLA compile our ops from the moment that this library loads, and
// TensorFlow's own on request.

#include "kernels/ops/registration.h"

#include <atomic>
#include <mutex>
#include <string>

#include "kernels/gpu/unique.h"
#include "kernels/ops/key_types.h"
#include "kernels/ops/xla/compiler_kernel.h"
#include "kernels/ops/xla/custom_call.h"
#include "kernels/ops/xla_advice.h"
#include "tensorflow/compiler/tf2xla/xla_op_registry.h"
#include "tensorflow/core/framework/kernel_def_builder.h"

namespace tf_unique::ops {
namespace {

const std::string& WhyNoGpuInXla() {
  static const auto* reason = new std::string(
      TFU_HAS_XLA_FFI ? gpu::WhyUnavailable()
                      : "On a GPU, it needs TensorFlow 2.20 or later.");
  return *reason;
}

// A host that loads this library wants it on every device. The Python package
// loads it unasked, and turns this off until accelerate_xla().
std::atomic<bool> serves_gpus{true};

tensorflow::OpKernel* NewCompiler(const Op& op,
                                  tensorflow::OpKernelConstruction* context) {
  if (op.work == Work::kReduce) return new ReduceCompiler(context);
  if (op.work == Work::kIndexOf) return new IndexOfCompiler(context);
  return new UniqueCompiler(context);
}

// XLA's registry turns its entries into kernels only once, when the first op
// runs. So the kernels are registered directly, above any that it made.
void RegisterWithXla(const Op& op, bool on_gpu) {
  if (on_gpu && !WhyNoGpuInXla().empty()) return;
  RegisterKernel(tensorflow::KernelDefBuilder(op.name)
                     .Device(on_gpu ? "XLA_GPU_JIT" : "XLA_CPU_JIT")
                     .TypeConstraint("T", NumericKeyDtypes())
                     .Priority(1)
                     .Build(),
                 [&op, on_gpu](auto* context) {
                   return on_gpu && !serves_gpus ? new XlaAdvice(context)
                                                 : NewCompiler(op, context);
                 });
}

// An entry for no device, which tells XLA that the axis is a constant.
void DeclareConstantAxis(const Op& op) {
  if (!op.inputs.Has(kAxis)) return;
  tensorflow::XlaOpRegistrar(
      tensorflow::XlaOpRegistrationBuilder::Name(op.name)
          .Device("NONE")
          .CompileTimeConstantInput(kAxis.name)
          .Build([](tensorflow::OpKernelConstruction* context)
                     -> tensorflow::OpKernel* {
            return new UniqueCompiler(context);
          }));
}

[[maybe_unused]] const bool kRegisteredWithXla = [] {
  RegisterHandlers();
  for (const Op& op : OurOps()) {
    if (op.work == Work::kPositions) continue;  // Its result is ragged.
    for (const bool on_gpu : {false, true}) RegisterWithXla(op, on_gpu);
    DeclareConstantAxis(op);
  }
  return true;
}();

}  // namespace
}  // namespace tf_unique::ops

// For Python's ctypes, and for hosts that load the library themselves.
extern "C" {

__attribute__((visibility("default"))) void TfUniqueAccelerateBuiltinsInXla() {
  using namespace tf_unique::ops;
  static std::once_flag on_cpu, on_gpu;
  std::call_once(on_cpu, [] {
    for (const Op& op : StockOps()) RegisterWithXla(op, /*on_gpu=*/false);
    // XLA knows that of UniqueV2.
    DeclareConstantAxis(OpNamed("UniqueWithCountsV2"));
  });
  if (!serves_gpus) return;
  std::call_once(on_gpu, [] {
    for (const Op& op : StockOps()) RegisterWithXla(op, /*on_gpu=*/true);
  });
}

__attribute__((visibility("default"))) void TfUniqueServeGpusInXla(int is_on) {
  tf_unique::ops::serves_gpus = is_on;
}

__attribute__((visibility("default"))) const char* TfUniqueWhyNoGpuInXla() {
  return tf_unique::ops::WhyNoGpuInXla().c_str();
}
}
