#include "kernels/ops/devices.h"

#include <atomic>

#include "kernels/cpu/unique.h"
#include "kernels/gpu/unique.h"
#include "kernels/ops/cpu_pool.h"
#include "tensorflow/core/common_runtime/device_mgr.h"
#include "tensorflow/core/framework/function.h"
#include "tensorflow/core/platform/logging.h"
#include "xla/stream_executor/stream.h"

namespace tf_unique::ops {
namespace {

// A traced step shows the peak as the op's temporary memory.
class ScratchMemory : public Memory {
 public:
  ScratchMemory(tensorflow::OpKernelContext* context, bool is_on_host)
      : context_(context) {
    tensorflow::AllocatorAttributes attributes;
    attributes.set_on_host(is_on_host);
    allocator_ = context->get_allocator(attributes);
  }

  ~ScratchMemory() override {
    if (context_->track_allocations()) {
      context_->record_temp_memory_allocation(peak_, tensorflow::Tensor());
    }
  }

  void* Allocate(size_t bytes) override {
    void* data = allocator_->AllocateRaw(64, bytes);
    if (data == nullptr) return nullptr;
    const size_t held = held_ += bytes;
    for (size_t peak = peak_; peak < held;) {
      peak_.compare_exchange_weak(peak, held);
    }
    return data;
  }

  void Free(void* data, size_t bytes) override {
    held_ -= bytes;
    allocator_->DeallocateRaw(data);
  }

 private:
  tensorflow::OpKernelContext* context_;
  tensorflow::Allocator* allocator_;
  std::atomic<size_t> held_{0};
  std::atomic<size_t> peak_{0};
};

}  // namespace

void RunOnCpu(tensorflow::OpKernelContext* context, const AnyRequest& request) {
  static const cpu::Tuning tuning;
  ScratchMemory memory(context, /*is_on_host=*/true);
  const CpuPool pool(*context->device());
  cpu::Run(request, {memory, tuning, &pool.pool, pool.threads});
}

void RunOnGpu(tensorflow::OpKernelContext* context, const AnyRequest& request) {
  static const gpu::Tuning tuning;
  ScratchMemory memory(context, /*is_on_host=*/false);
  auto* stream = context->op_device_context()->stream();
  gpu::Run(request,
           {memory, tuning, stream->platform_specific_handle().stream});
}

const std::string& WhyNoGpu() {
  static const auto* reason = new std::string(gpu::WhyUnavailable());
  return *reason;
}

void ReportUnusedGpu(tensorflow::OpKernelConstruction* context) {
  static std::atomic<bool> is_reported{false};
  const auto* runtime = context->function_library();
  if (WhyNoGpu().empty() || runtime == nullptr) return;
  const tensorflow::DeviceMgr* devices = runtime->device_mgr();
  if (devices != nullptr &&
      devices->NumDeviceType(tensorflow::DEVICE_GPU) > 0 &&
      !is_reported.exchange(true)) {
    LOG(WARNING) << "tf_unique runs on the CPU, though TensorFlow has a GPU. "
                 << WhyNoGpu();
  }
}

}  // namespace tf_unique::ops
