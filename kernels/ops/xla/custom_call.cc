#include "kernels/ops/xla/custom_call.h"

#include <charconv>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "absl/container/inlined_vector.h"
#include "kernels/cpu/unique.h"
#include "kernels/gpu/unique.h"
#include "kernels/ops/cpu_pool.h"
#include "kernels/ops/errors.h"
#include "tensorflow/core/framework/device.h"
#include "tensorflow/core/framework/device_factory.h"
#include "tensorflow/core/public/session_options.h"

#if TFU_HAS_XLA_FFI
#include "xla/ffi/api/ffi.h"
// Its header clashes with the one above. tensorflow-cpu lacks its C twin.
namespace xla::ffi {
const XLA_FFI_Api* GetXlaFfiApi();
}
#else
#include "xla/service/custom_call_status_internal.h"
#include "xla/service/custom_call_target_registry.h"
#endif

namespace tf_unique::ops {
namespace {

// A spec travels as its tag, and then a decimal number for each field.
constexpr char kCallTag = 'c', kReduceTag = 'r', kLookupTag = 'l';

auto FieldsOf(CallSpec& spec) {
  Request& request = spec.request;
  Keys& keys = request.keys;
  return std::tie(keys.kind, keys.part_bytes, keys.outer, keys.count,
                  keys.inner, keys.equal_nan, request.scope, request.algorithm,
                  request.sorted, request.size, request.rows.count,
                  request.rows.even_length, request.y_splits.is_int64,
                  request.wants_count, spec.has_key_count,
                  spec.indices_are_int64, spec.wants_idx, spec.wants_indices);
}

auto FieldsOf(ReduceSpec& spec) {
  Grouping& grouping = spec.request.grouping;
  Keys& data = spec.request.data;
  return std::tie(grouping.idx.is_int64, grouping.keys, grouping.count.is_int64,
                  grouping.groups, grouping.checks_idx, spec.request.reduction,
                  data.kind, data.part_bytes, data.count, data.inner,
                  spec.checks_shapes);
}

auto FieldsOf(LookupSpec& spec) {
  LookupRequest& request = spec.request;
  return std::tie(request.x.is_int64, request.count, request.keys.is_int64,
                  request.key_count, request.places.is_int64);
}

template <typename Spec>
std::string WriteSpec(char tag, Spec spec) {
  std::string text(1, tag);
  std::apply(
      [&](auto... fields) {
        (absl::StrAppend(&text, static_cast<int64_t>(fields), ","), ...);
      },
      FieldsOf(spec));
  return TFU_HAS_XLA_FFI ? absl::StrCat("{spec = \"", text, "\"}") : text;
}

template <typename Spec>
Spec ReadSpec(std::string_view text) {
  const char* next = text.data() + 1;
  const auto read = [&](auto& field) {
    int64_t number = 0;
    next = std::from_chars(next, text.data() + text.size(), number).ptr + 1;
    field = static_cast<std::decay_t<decltype(field)>>(number);
  };
  Spec spec;
  std::apply([&](auto&... fields) { (read(fields), ...); }, FieldsOf(spec));
  return spec;
}

ReduceRequest WithArrays(ReduceSpec spec, void* const* operands,
                         void* const* results) {
  ReduceRequest& request = spec.request;
  request.data.data = operands[kOperandData];
  request.grouping.idx.data = operands[kOperandIdx];
  request.grouping.count.data = operands[kOperandCount];
  if (spec.checks_shapes) {
    request.shapes_agree = static_cast<int32_t*>(operands[kOperandShapesAgree]);
  }
  request.reduced = results[0];
  return request;
}

LookupRequest WithArrays(LookupSpec spec, void* const* operands,
                         void* const* results) {
  LookupRequest& request = spec.request;
  request.x.data = operands[kOperandIds];
  request.keys.data = operands[kOperandKeys];
  request.true_key_count =
      static_cast<int32_t*>(operands[kOperandTrueKeyCount]);
  request.places.data = results[0];
  return request;
}

BoundedCall WithArrays(CallSpec spec, void* const* operands,
                       void* const* results) {
  const auto indices = [&](CallResult result, bool is_wanted) {
    return IndexArray{is_wanted ? results[result] : nullptr,
                      spec.indices_are_int64};
  };
  BoundedCall call{spec.request};
  call.request.keys.data = operands[kOperandX];
  call.request.fill = operands[kOperandFill];
  call.request.idx = indices(kResultIdx, spec.wants_idx);
  call.request.y_splits.data = results[kResultYSplits];
  call.results = {results[kResultY],
                  indices(kResultIndices, spec.wants_indices),
                  indices(kResultCount, spec.request.wants_count)};
  if (spec.has_key_count) {
    call.key_count = static_cast<const int32_t*>(operands[kOperandKeyCount]);
  }
  call.length = static_cast<int32_t*>(results[kResultLength]);
  return call;
}

AnyRequest ReadCall(std::string_view spec, void* const* operands,
                    void* const* results) {
  if (spec[0] == kReduceTag)
    return WithArrays(ReadSpec<ReduceSpec>(spec), operands, results);
  if (spec[0] == kLookupTag) {
    return WithArrays(ReadSpec<LookupSpec>(spec), operands, results);
  }
  return WithArrays(ReadSpec<CallSpec>(spec), operands, results);
}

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

// XLA frees it all when the handler returns, in the order of the stream.
class DeviceScratch : public Memory {
 public:
  explicit DeviceScratch(ffi::ScratchAllocator& allocator)
      : allocator_(allocator) {}

  void* Allocate(size_t bytes) override {
    return allocator_.Allocate(bytes, 64).value_or(nullptr);
  }
  void Free(void*, size_t) override {}

 private:
  ffi::ScratchAllocator& allocator_;
};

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

ffi::Error HandleOnCard(void* stream, ffi::ScratchAllocator allocator,
                        std::string_view spec, ffi::RemainingArgs arguments,
                        ffi::RemainingRets returns) {
  return Handle(spec, arguments, returns, [&](const AnyRequest& call) {
    static const gpu::Tuning tuning;
    DeviceScratch memory(allocator);
    gpu::Run(call, {memory, tuning, stream});
  });
}

XLA_FFI_DEFINE_HANDLER(kHostHandler, HandleOnHost,
                       ffi::Ffi::Bind()
                           .Attr<std::string_view>("spec")
                           .RemainingArgs()
                           .RemainingRets());

XLA_FFI_DEFINE_HANDLER(kCardHandler, HandleOnCard,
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

std::string CallSpec::ToConfig() const { return WriteSpec(kCallTag, *this); }
std::string ReduceSpec::ToConfig() const {
  return WriteSpec(kReduceTag, *this);
}

std::string LookupSpec::ToConfig() const {
  return WriteSpec(kLookupTag, *this);
}

void RegisterHandlers() {
#if TFU_HAS_XLA_FFI
  ffi::Ffi::RegisterStaticHandler(ffi::GetXlaFfiApi(), kCustomCallName, "Host",
                                  kHostHandler);
  ffi::Ffi::RegisterStaticHandler(ffi::GetXlaFfiApi(), kCustomCallName, "CUDA",
                                  kCardHandler);
#else
  xla::CustomCallTargetRegistry::Global()->Register(
      kCustomCallName, reinterpret_cast<void*>(HandleOnHost), "Host");
#endif
}

}  // namespace tf_unique::ops
