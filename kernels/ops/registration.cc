// Gives the kernel to our ops when the library loads, and to TensorFlow's own
// on request.

#include <algorithm>
#include <mutex>
#include <vector>

#include "kernels/ops/devices.h"
#include "kernels/ops/kernel.h"
#include "kernels/ops/key_types.h"
#include "tensorflow/core/framework/kernel_def.pb.h"
#include "tensorflow/core/framework/kernel_def_builder.h"

namespace tf_unique::ops {
namespace {

using tensorflow::KernelDef;
using tensorflow::KernelDefBuilder;

// Stands in under XLA, whose own error would not say what to do.
class XlaAdvice : public tensorflow::OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(tensorflow::OpKernelContext* context) override {
    context->SetStatus(absl::InvalidArgumentError(
        "This tf_unique call was traced outside XLA, and XLA cannot compile "
        "that trace. Give jit_compile=True to the tf.function that makes the "
        "call, or trace or export it inside `with tf_unique.portable():`."));
  }
};

// Takes over `definition`.
template <typename Kernel, auto... kArguments>
void Register(const KernelDef* definition) {
  tensorflow::kernel_factory::OpKernelRegistrar(
      definition, "tf_unique",
      [](tensorflow::OpKernelConstruction* context) -> tensorflow::OpKernel* {
        return new Kernel(context, kArguments...);
      });
}

template <Scope kScope>
void RegisterOnAllDevices(const char* op,
                          std::initializer_list<const char*> host_inputs) {
  Register<UniqueKernel, kScope>(
      KernelDefBuilder(op).Device(tensorflow::DEVICE_CPU).Build());
  for (const char* compiler : {"XLA_CPU_JIT", "XLA_GPU_JIT"}) {
    Register<XlaAdvice>(KernelDefBuilder(op).Device(compiler).Build());
  }
  if (!WhyNoGpu().empty()) return;
  std::vector<tensorflow::DataType> numbers;
  for (const KeyType& type : kKeyTypes) {
    if (type.kind != Kind::kString) numbers.push_back(type.dtype);
  }
  KernelDefBuilder gpu(op);
  gpu.Device(tensorflow::DEVICE_GPU).TypeConstraint("T", numbers);
  for (const char* input : host_inputs) gpu.HostMemory(input);
  Register<UniqueKernel, kScope>(gpu.Build());
}

[[maybe_unused]] const bool kRegistered = [] {
  RegisterOnAllDevices<Scope::kAll>("TfUnique>Unique", {});
  RegisterOnAllDevices<Scope::kAll>("TfUnique>UniqueV2",
                                    {"axis", "fill_value"});
  RegisterOnAllDevices<Scope::kNeighbours>("TfUnique>UniqueConsecutive",
                                           {"axis"});
  RegisterOnAllDevices<Scope::kRows>("TfUnique>UniquePerRow", {"row_splits"});
  return true;
}();

bool CanReplace(const KernelDef& stock) {
  const bool is_on_gpu = stock.device_type() == tensorflow::DEVICE_GPU &&
                         stock.host_memory_arg().empty() && WhyNoGpu().empty();
  if (stock.device_type() != tensorflow::DEVICE_CPU && !is_on_gpu) return false;
  for (const auto& constraint : stock.constraint()) {
    for (const int dtype : constraint.allowed_values().list().type()) {
      if (!FindKeyType(static_cast<tensorflow::DataType>(dtype))) return false;
    }
  }
  return true;
}

// Copies of the stock definitions cover exactly the devices and dtypes that
// those do.
void ReplaceStockKernels() {
  for (const char* op :
       {"Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2"}) {
    const tensorflow::KernelList kernels =
        tensorflow::GetRegisteredKernelsForOp(op);
    for (const KernelDef& stock : kernels.kernel()) {
      if (!CanReplace(stock)) continue;
      auto* ours = new KernelDef(stock);
      ours->set_priority(stock.priority() + 1);
      Register<UniqueKernel, Scope::kAll>(ours);
    }
  }
}

}  // namespace
}  // namespace tf_unique::ops

// For Python's ctypes, and for hosts that load the library themselves.
extern "C" {

__attribute__((visibility("default"))) void TfUniqueAccelerateBuiltins() {
  static std::once_flag once;
  std::call_once(once, tf_unique::ops::ReplaceStockKernels);
}

__attribute__((visibility("default"))) const char* TfUniqueWhyNoGpu() {
  return tf_unique::ops::WhyNoGpu().c_str();
}
}
