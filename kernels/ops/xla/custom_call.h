// The custom call through which compiled code reaches the kernels.

#ifndef KERNELS_OPS_XLA_CUSTOM_CALL_H_
#define KERNELS_OPS_XLA_CUSTOM_CALL_H_

#include <string>

#include "kernels/core/any_request.h"

// From TensorFlow 2.20 on, the wheel has XLA's foreign function interface.
// Earlier ones take a plain function, which has no way to get GPU memory.
#if __has_include("xla/ffi/api/ffi.h")
#define TFU_HAS_XLA_FFI 1
#else
#define TFU_HAS_XLA_FFI 0
#endif

namespace tf_unique::ops {

inline constexpr char kCustomCallName[] = "tf_unique";

// Every call of unique has all of these. An output that is not wanted is empty.
enum CallOperand { kOperandX, kOperandKeyCount, kOperandFill };
enum CallResult {
  kResultY,
  kResultIdx,
  kResultIndices,
  kResultCount,
  kResultYSplits,
  kResultLength
};

// These two have one result each.
enum LookupOperand { kOperandIds, kOperandKeys, kOperandTrueKeyCount };
enum ReduceOperand {
  kOperandData,
  kOperandIdx,
  kOperandCount,
  kOperandShapesAgree
};

// All that is known when compiling.
struct CallSpec {
  Request request;             // With no arrays.
  bool has_key_count = false;  // If not, the bound is exact.
  bool indices_are_int64 = false;
  bool wants_idx = false;
  bool wants_indices = false;

  // As the call's backend_config, which the handlers read.
  std::string ToConfig() const;
};

struct ReduceSpec {
  ReduceRequest request;  // With no arrays.
  bool checks_shapes = false;

  std::string ToConfig() const;
};

struct LookupSpec {
  LookupRequest request;  // With no arrays.

  std::string ToConfig() const;
};

void RegisterHandlers();

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_XLA_CUSTOM_CALL_H_
