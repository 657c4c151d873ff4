#include "kernels/ops/devices.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "kernels/cpu/unique.h"
#include "kernels/gpu/unique.h"
#include "tensorflow/core/platform/threadpool.h"
#include "tensorflow/core/util/work_sharder.h"
#include "xla/stream_executor/stream.h"

namespace tf_unique::ops {
namespace {

// A traced step shows the peak as the op's temporary memory.
class ScratchMemory : public Memory {
 public:
  explicit ScratchMemory(tensorflow::OpKernelContext* context)
      : context_(context), allocator_(context->get_allocator({})) {}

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

class IntraOpPool : public cpu::Pool {
 public:
  explicit IntraOpPool(tensorflow::thread::ThreadPool* threads)
      : threads_(threads) {}

  void Schedule(std::function<void()> work) override {
    threads_->Schedule(std::move(work));
  }

 private:
  tensorflow::thread::ThreadPool* threads_;
};

}  // namespace

void RunOnCpu(tensorflow::OpKernelContext* context, const Request& request) {
  static const cpu::Tuning tuning;
  const auto* workers = context->device()->tensorflow_cpu_worker_threads();
  ScratchMemory memory(context);
  IntraOpPool pool(workers->workers);
  // tf.data limits the threads of each op in a pipeline this way.
  const int limit = std::max(tensorflow::GetPerThreadMaxParallelism(), 1);
  cpu::Unique(request,
              {memory, tuning, &pool, std::min(workers->num_threads, limit)});
}

void RunOnGpu(tensorflow::OpKernelContext* context, const Request& request) {
  static const gpu::Tuning tuning;
  ScratchMemory memory(context);
  auto* stream = context->op_device_context()->stream();
  gpu::Unique(request,
              {memory, tuning, stream->platform_specific_handle().stream});
}

const std::string& WhyNoGpu() {
  static const auto* reason = new std::string(gpu::WhyUnavailable());
  return *reason;
}

}  // namespace tf_unique::ops
