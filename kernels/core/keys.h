// What a key is, and where its parts lie in memory.
//
// Every input is seen as an array [outer, count, inner] of parts, and key i is
// the slice [:, i, :]. Plain elements have outer = inner = 1. A part is one
// integer, float or string; a complex number is two float parts.

#ifndef KERNELS_CORE_KEYS_H_
#define KERNELS_CORE_KEYS_H_

#include <cstdint>
#include <string_view>

#include "kernels/core/portability.h"

namespace tf_unique {

// Positions and group ids are int32_t throughout.
inline constexpr int64_t kMaxKeys = INT32_MAX;

enum class Kind {
  kBool,
  kUnsigned,
  kSigned,
  kFloat,
  kBFloat,
  kComplex,
  kString
};

// Reaches the caller's string objects, whose layout is unknown here.
struct StringAccess {
  std::string_view (*view)(const void* string);
  // The same for `count` strings in a row, at a fraction of the cost.
  void (*view_many)(const void* strings, int count, std::string_view* views);
  void (*assign)(void* string, std::string_view value);
  // If not 0, an object whose first byte lacks these bits holds all its string.
  uint8_t outside_bits;
};

struct Keys {
  const void* data = nullptr;
  Kind kind = Kind::kUnsigned;
  int part_bytes = 1;  // For strings, the size of one string object.
  int64_t outer = 1;
  int64_t count = 0;
  int64_t inner = 1;
  bool equal_nan = false;
  StringAccess strings = {};

  TFU_HOST_DEVICE int64_t parts_per_key() const { return outer * inner; }
  int64_t total_parts() const { return parts_per_key() * count; }
  int element_bytes() const {
    return kind == Kind::kComplex ? 2 * part_bytes : part_bytes;
  }
  bool is_integer() const {
    return kind == Kind::kBool || kind == Kind::kUnsigned ||
           kind == Kind::kSigned;
  }
  // Whether a key can be unequal to itself.
  bool nan_is_distinct() const {
    return !equal_nan && !is_integer() && kind != Kind::kString;
  }

  // The offset in `data`, in parts, of a key's part in row-major order.
  TFU_HOST_DEVICE int64_t Offset(int64_t key, int64_t part) const {
    if (outer == 1) return key * inner + part;
    if (inner == 1) return part * count + key;
    return (part / inner * count + key) * inner + part % inner;
  }

  const char* Address(int64_t offset) const {
    return static_cast<const char*>(data) + offset * part_bytes;
  }
  std::string_view String(int64_t offset) const {
    return strings.view(Address(offset));
  }
};

}  // namespace tf_unique

#endif  // KERNELS_CORE_KEYS_H_
