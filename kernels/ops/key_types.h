// Describes tensors to the layers below, which know no dtype.

#ifndef KERNELS_OPS_KEY_TYPES_H_
#define KERNELS_OPS_KEY_TYPES_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "kernels/core/keys.h"
#include "kernels/ops/strings.h"
#include "tensorflow/core/framework/types.h"

namespace tf_unique::ops {

struct KeyType {
  tensorflow::DataType dtype;
  Kind kind;
  int part_bytes;
};

inline constexpr KeyType kKeyTypes[] = {
    {tensorflow::DT_INT64, Kind::kSigned, 8},
    {tensorflow::DT_INT32, Kind::kSigned, 4},
    {tensorflow::DT_INT16, Kind::kSigned, 2},
    {tensorflow::DT_INT8, Kind::kSigned, 1},
    {tensorflow::DT_UINT64, Kind::kUnsigned, 8},
    {tensorflow::DT_UINT32, Kind::kUnsigned, 4},
    {tensorflow::DT_UINT16, Kind::kUnsigned, 2},
    {tensorflow::DT_UINT8, Kind::kUnsigned, 1},
    {tensorflow::DT_BOOL, Kind::kBool, 1},
    {tensorflow::DT_DOUBLE, Kind::kFloat, 8},
    {tensorflow::DT_FLOAT, Kind::kFloat, 4},
    {tensorflow::DT_HALF, Kind::kFloat, 2},
    {tensorflow::DT_BFLOAT16, Kind::kBFloat, 2},
    {tensorflow::DT_COMPLEX128, Kind::kComplex, 8},
    {tensorflow::DT_COMPLEX64, Kind::kComplex, 4},
    {tensorflow::DT_STRING, Kind::kString, sizeof(tensorflow::tstring)},
};

inline std::vector<tensorflow::DataType> NumericKeyDtypes() {
  std::vector<tensorflow::DataType> dtypes;
  for (const KeyType& type : kKeyTypes) {
    if (type.kind != Kind::kString) dtypes.push_back(type.dtype);
  }
  return dtypes;
}

// Null for a dtype that cannot be a key.
inline const KeyType* FindKeyType(tensorflow::DataType dtype) {
  for (const KeyType& type : kKeyTypes) {
    if (type.dtype == dtype) return &type;
  }
  return nullptr;
}

// The slices along `axis` of an array.
inline Keys DescribeKeys(tensorflow::DataType dtype, const void* data,
                         absl::Span<const int64_t> shape, int axis) {
  const KeyType& type = *FindKeyType(dtype);
  Keys keys{data, type.kind, type.part_bytes};
  keys.count = shape[axis];
  keys.strings = kTensorStrings;
  int64_t parts = keys.inner = type.kind == Kind::kComplex ? 2 : 1;
  for (int i = 0; i < static_cast<int>(shape.size()); ++i) {
    if (i == axis) continue;
    // Only an empty tensor can overflow, and no `y` with such a slice exists.
    if (__builtin_mul_overflow(parts, shape[i], &parts) || parts == 0) {
      keys.outer = 1;
      keys.inner = 0;
      break;
    }
    (i < axis ? keys.outer : keys.inner) *= shape[i];
  }
  return keys;
}

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_KEY_TYPES_H_
