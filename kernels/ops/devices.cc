#include "kernels/ops/devices.h"

#include <atomic>
#include <memory>
#include <utility>

#include "kernels/cpu/unique.h"
#include "kernels/gpu/unique.h"
#include "kernels/ops/cpu_pool.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/without_llvm.h"
#include "tensorflow/core/common_runtime/device/device_event_mgr.h"
#include "tensorflow/core/common_runtime/device_mgr.h"
#include "tensorflow/core/framework/function.h"
#include "tensorflow/core/platform/logging.h"
#include "xla/stream_executor/stream.h"

namespace tf_unique::ops {
namespace {

// A traced step shows the peak as the op's temporary memory.
class ScratchMemory : public Memory {
 public:
  enum Place { kHost, kPinnedHost, kGpu };

  ScratchMemory(tensorflow::OpKernelContext* context, Place place)
      : context_(context) {
    tensorflow::AllocatorAttributes attributes;
    attributes.set_on_host(place != kGpu);
    attributes.set_gpu_compatible(place == kPinnedHost);
    allocator_ = context->get_allocator(attributes);
  }

  explicit ScratchMemory(tensorflow::Allocator* allocator)
      : allocator_(allocator) {}

  ~ScratchMemory() override {
    if (context_ != nullptr && context_->track_allocations()) {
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
  tensorflow::OpKernelContext* context_ = nullptr;
  tensorflow::Allocator* allocator_;
  std::atomic<size_t> held_{0};
  std::atomic<size_t> peak_{0};
};

struct GpuResources {
  explicit GpuResources(tensorflow::OpKernelContext* context)
      : memory(context, ScratchMemory::kGpu),
        host_memory(context, ScratchMemory::kPinnedHost),
        stream(context->op_device_context()->stream()) {}

  gpu::Context AsContext() {
    static const gpu::Tuning tuning;
    return {memory, host_memory, tuning,
            stream->platform_specific_handle().stream};
  }

  ScratchMemory memory;
  ScratchMemory host_memory;
  stream_executor::Stream* stream;
};

struct GpuCall {
  tensorflow::OpKernelContext* context;
  const Request& request;
  std::function<void()> done;
  GpuResources resources;
  std::unique_ptr<gpu::Stages> stages;
};

// Takes over `call`.
void QueueNextStage(GpuCall* call) {
  bool has_more = false;
  const absl::Status status = Guarded([&] {
    if (!call->stages) {
      call->stages = gpu::InStages(call->request, call->resources.AsContext());
    }
    has_more = call->stages->QueueNext();
  });
  if (has_more) {
    // A stage may wait for memory, which the event thread's callbacks free. So
    // it must not run on that thread.
    const auto* device = call->context->device();
    auto* workers = device->tensorflow_cpu_worker_threads()->workers;
    return device->tensorflow_accelerator_device_info()->event_mgr->ThenExecute(
        call->resources.stream,
        [=] { workers->Schedule([call] { QueueNextStage(call); }); });
  }
  call->context->SetStatus(status);
  const std::function<void()> done = std::move(call->done);
  delete call;  // Its memory reports to the context, which `done` ends.
  done();
}

void WithThreadsOf(const tensorflow::DeviceBase& device, Memory& memory,
                   absl::FunctionRef<void(const cpu::Context&)> work) {
  static const cpu::Tuning tuning;
  const CpuPool pool(device);
  work({memory, tuning, &pool.pool, pool.threads});
}

}  // namespace

void WithCpu(tensorflow::OpKernelContext* context,
             absl::FunctionRef<void(const cpu::Context&)> work) {
  ScratchMemory memory(context, ScratchMemory::kHost);
  WithThreadsOf(*context->device(), memory, work);
}

void WithCpu(tensorflow::DeviceBase& device,
             absl::FunctionRef<void(const cpu::Context&)> work) {
  ScratchMemory memory(device.GetAllocator({}));
  WithThreadsOf(device, memory, work);
}

void RunOnCpu(tensorflow::OpKernelContext* context, const AnyRequest& request) {
  WithCpu(context, [&](const cpu::Context& cpu) { cpu::Run(request, cpu); });
}

void RunOnGpu(tensorflow::OpKernelContext* context, const AnyRequest& request) {
  gpu::Run(request, GpuResources(context).AsContext());
}

void StartOnGpu(tensorflow::OpKernelContext* context, const Request& request,
                std::function<void()> done) {
  QueueNextStage(
      new GpuCall{context, request, std::move(done), GpuResources(context)});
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
