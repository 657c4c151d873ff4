// accelerate_builtins(): gives our kernel to TensorFlow's own Unique ops.
//
// Only a higher priority can replace a kernel, but TensorFlow also ranks
// devices by priority. So every stock kernel gets an override one step
// higher, and placement stays as it is. Where we cannot run, the override calls
// the stock kernel.

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernels/ops/devices.h"
#include "kernels/ops/kernel.h"
#include "kernels/ops/key_types.h"
#include "kernels/ops/registration.h"
#include "tensorflow/core/framework/device_factory.h"
#include "tensorflow/core/framework/kernel_def.pb.h"
#include "tensorflow/core/public/version.h"

namespace tf_unique::ops {
namespace {

using tensorflow::KernelDef;
using tensorflow::NodeDef;
using tensorflow::OpKernel;

// Stock Unique kernels have no state, so one serves all nodes of its dtypes.
class StockDelegate : public tensorflow::AsyncOpKernel {
 public:
  StockDelegate(tensorflow::OpKernelConstruction* context, OpKernel* stock)
      : AsyncOpKernel(context), stock_(stock) {}

  void ComputeAsync(tensorflow::OpKernelContext* context,
                    DoneCallback done) override {
    if (auto* async = stock_->AsAsync())
      return async->ComputeAsync(context, std::move(done));
    stock_->Compute(context);
    done();
  }

 private:
  OpKernel* const stock_;
};

// A node for each choice of the op's dtypes that our kernel takes.
std::vector<NodeDef> EveryNode(const Op& op) {
  std::vector<NodeDef> nodes;
  for (const KeyType& type : kKeyTypes) {
    for (const auto out_idx : {tensorflow::DT_INT32, tensorflow::DT_INT64}) {
      for (const auto axis : {tensorflow::DT_INT32, tensorflow::DT_INT64}) {
        NodeDef& node = nodes.emplace_back();
        node.set_name(op.name);
        node.set_op(op.name);
        for (const Argument* input : op.inputs) node.add_input(input->name);
        tensorflow::AddNodeAttr("T", type.dtype, &node);
        tensorflow::AddNodeAttr("out_idx", out_idx, &node);
        if (!op.inputs.Has(kAxis)) break;
        tensorflow::AddNodeAttr("Taxis", axis, &node);
      }
    }
  }
  return nodes;
}

bool CanRun(const Op& op, const KernelDef& stock) {
  const size_t on_host = stock.host_memory_arg_size();
  return stock.device_type() == tensorflow::DEVICE_CPU ||
         on_host == op.inputs.size() + op.outputs.size() ||
         (stock.device_type() == tensorflow::DEVICE_GPU && on_host == 0 &&
          WhyNoGpu().empty());
}

struct Override {
  KernelDef* definition;
  KernelMaker make;
};

// Empty if the device has no kernel for the node.
std::optional<Override> MakeOverride(const Op& op, const NodeDef& node,
                                     const std::string& device) {
  const tensorflow::DeviceType device_type(device);
  const KernelDef* stock = nullptr;
  if (!FindKernelDef(device_type, node, &stock, nullptr).ok())
    return std::nullopt;
  auto replacement = std::make_unique<KernelDef>(*stock);
  replacement->set_device_type(
      device);  // Among DEFAULT kernels, priority does not count.
  replacement->set_priority(stock->priority() + 1);
  replacement->clear_constraint();
  for (const auto& [name, value] : node.attr()) {
    auto* constraint = replacement->add_constraint();
    constraint->set_name(name);
    constraint->mutable_allowed_values()->mutable_list()->add_type(
        value.type());
  }
  if (CanRun(op, *replacement)) {
    return Override{replacement.release(),
                    [](auto* context) { return new Kernel(context); }};
  }

  // Once the replacement is registered, nothing can reach the stock kernel's
  // factory.
  static auto* no_device =
      new tensorflow::DeviceBase(tensorflow::Env::Default());
  absl::Status status;
  OpKernel* kernel =
      CreateOpKernel(device_type, no_device, tensorflow::cpu_allocator(), node,
                     TF_GRAPH_DEF_VERSION, &status)
          .release();
  if (!status.ok()) return std::nullopt;
  return Override{replacement.release(), [kernel](auto* context) {
                    return new StockDelegate(context, kernel);
                  }};
}

// Those on which a node of the op may be placed. None of this starts CUDA.
std::set<std::string> DeviceTypes(const Op& op) {
  std::set<std::string> types = {tensorflow::DEVICE_GPU};
  const tensorflow::KernelList kernels =
      tensorflow::GetRegisteredKernelsForOp(op.name);
  for (const KernelDef& stock : kernels.kernel()) {
    const std::string& type = stock.device_type();
    if (type != tensorflow::DEVICE_DEFAULT && type.rfind("XLA_", 0) != 0)
      types.insert(type);
  }
  std::vector<std::string> plugged_in;  // Such as "/physical_device:XPU:0".
  tensorflow::DeviceFactory::ListPluggablePhysicalDevices(&plugged_in)
      .IgnoreError();
  for (const std::string& name : plugged_in) {
    const size_t begin = name.find(':') + 1;
    types.insert(name.substr(begin, name.rfind(':') - begin));
  }
  return types;
}

// All lookups come first: after each change, TensorFlow copies its registry for
// the next lookup.
void AccelerateBuiltins() {
  std::vector<Override> replacements;
  for (const Op& op : StockOps()) {
    for (const std::string& device : DeviceTypes(op)) {
      for (const NodeDef& node : EveryNode(op)) {
        if (auto replacement = MakeOverride(op, node, device))
          replacements.push_back(*replacement);
      }
    }
  }
  for (const Override& replacement : replacements)
    RegisterKernel(replacement.definition, replacement.make);
}

}  // namespace
}  // namespace tf_unique::ops

// For Python's ctypes, and for hosts that load the library themselves.
extern "C" __attribute__((visibility("default"))) void
TfUniqueAccelerateBuiltins() {
  static std::once_flag once;
  std::call_once(once, tf_unique::ops::AccelerateBuiltins);
}
