#include "kernels/ops/xla/custom_call.h"

#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "kernels/cpu/unique.h"
#include "kernels/gpu/runtime/recycler.h"
#include "kernels/gpu/unique.h"
#include "kernels/ops/cpu_pool.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/xla/spec.h"
#include "tensorflow/core/framework/device.h"
#include "tensorflow/core/framework/device_factory.h"
#include "tensorflow/core/public/session_options.h"

#if TFU_HAS_XLA_FFI
#include "xla/ffi/api/ffi.h"
// Its header clashes with the one above. tensorflow-cpu lacks the C version.
namespace xla::ffi {
const XLA_FFI_Api* GetXlaFfiApi();
}
#else
#include "xla/service/custom_call_status_internal.h"
#include "xla/service/custom_call_target_registry.h"
#endif

namespace tf_unique::ops {
namespace {

class HostScratch : public Memory {
 public:
  explicit HostScratch(tensorflow::Allocator* allocator)
      : allocator_(allocator) {}

  void* Allocate(size_t bytes) override {
    return allocator_->AllocateRaw(64, bytes);
  }
  void Free(void* data, size_t) override { allocator_->DeallocateRaw(data); }

 private:
  tensorflow::Allocator* allocator_;
};

// All CPU devices share the intra-op pool, which XLA's own code runs on too.
// Unlike the handle that a call gets, it outlives workers that start late.
void RunOnHost(const AnyRequest& call) {
  static const cpu::Tuning tuning;
  static tensorflow::Device* device =
      tensorflow::DeviceFactory::NewDevice(tensorflow::DEVICE_CPU, {},
                                           "/job:tf_unique/replica:0/task:0")
          .release();
  const CpuPool pool(*device);
  HostScratch memory(device->GetAllocator({}));
  cpu::Run(call, {memory, tuning, &pool.pool, pool.threads});
}

#if TFU_HAS_XLA_FFI

namespace ffi = xla::ffi;

template <typename Run>
ffi::Error Handle(std::string_view spec, ffi::RemainingArgs arguments,
                  ffi::RemainingRets returns, const Run& run) {
  absl::InlinedVector<void*, 8> operands(arguments.size()),
      results(returns.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    operands[i] = arguments.get<ffi::AnyBuffer>(i)->untyped_data();
  }
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = (*returns.get<ffi::AnyBuffer>(i))->untyped_data();
  }
  const absl::Status status =
      Guarded([&] { run(ReadCall(spec, operands.data(), results.data())); });
  // Both number their codes alike.
  return {static_cast<ffi::ErrorCode>(status.code()),
          std::string(status.message())};
}

ffi::Error HandleOnHost(std::string_view spec, ffi::RemainingArgs arguments,
                        ffi::RemainingRets returns) {
  return Handle(spec, arguments, returns, RunOnHost);
}

ffi::Error HandleOnGpu(void* stream, ffi::ScratchAllocator allocator,
                       std::string_view spec, ffi::RemainingArgs arguments,
                       ffi::RemainingRets returns) {
  return Handle(spec, arguments, returns, [&](const AnyRequest& call) {
    static const gpu::Tuning tuning;
    constexpr size_t kAlignment = 16;  // XLA refuses any more.
    // XLA frees nothing until the handler returns.
    gpu::Recycler memory([&](size_t bytes) {
      return allocator.Allocate(bytes, kAlignment).value_or(nullptr);
    });
    // XLA lends no pinned memory. Only the range of a large input comes here.
    HostScratch host_memory(tensorflow::cpu_allocator());
    gpu::Run(call, {memory, host_memory, tuning, stream});
  });
}

XLA_FFI_DEFINE_HANDLER(kHostHandler, HandleOnHost,
                       ffi::Ffi::Bind()
                           .Attr<std::string_view>("spec")
                           .RemainingArgs()
                           .RemainingRets());

XLA_FFI_DEFINE_HANDLER(kGpuHandler, HandleOnGpu,
                       ffi::Ffi::Bind()
                           .Ctx<ffi::PlatformStream<void*>>()
                           .Ctx<ffi::ScratchAllocator>()
                           .Attr<std::string_view>("spec")
                           .RemainingArgs()
                           .RemainingRets());

#else

void HandleOnHost(void* results, void** operands, const char* spec,
                  size_t spec_size, XlaCustomCallStatus* outcome) {
  const absl::Status status = Guarded([&] {
    RunOnHost(
        ReadCall({spec, spec_size}, operands, static_cast<void**>(results)));
  });
  if (!status.ok()) outcome->message = status.message();
}

#endif

}  // namespace

void RegisterHandlers() {
#if TFU_HAS_XLA_FFI
  ffi::Ffi::RegisterStaticHandler(ffi::GetXlaFfiApi(), kCustomCallName, "Host",
                                  kHostHandler);
  ffi::Ffi::RegisterStaticHandler(ffi::GetXlaFfiApi(), kCustomCallName, "CUDA",
                                  kGpuHandler);
#else
  xla::CustomCallTargetRegistry::Global()->Register(
      kCustomCallName, reinterpret_cast<void*>(HandleOnHost), "Host");
#endif
}

}  // namespace tf_unique::ops
