// Equality and order of numbers, defined once for both devices.
//
// The code of a part is an unsigned integer of the same width. Codes compare
// as the numbers do: both zeros share one code, and every NaN has the largest.
// No float instruction is involved, because TensorFlow's threads flush
// subnormals to zero.

#ifndef KERNELS_CORE_CODES_H_
#define KERNELS_CORE_CODES_H_

#include <cstdint>

#include "kernels/core/keys.h"
#include "kernels/core/portability.h"

namespace tf_unique {

template <typename Code>
inline constexpr Code kSignBit = Code{1} << (8 * sizeof(Code) - 1);

template <typename Code>
inline constexpr Code kNanCode = static_cast<Code>(~Code{0});

template <typename Bits>
struct IntegerCodes {
  using Code = Bits;
  static constexpr bool kHasNan = false;

  TFU_HOST_DEVICE Code operator[](int64_t offset) const {
    const Bits code = data[offset] ^ sign;
    return sizeof(Bits) == 1 && code > highest ? highest : code;
  }

  // The codes of another array of the same type.
  TFU_HOST_DEVICE IntegerCodes Over(const Bits* other) const {
    return {other, sign, highest};
  }

  const Bits* data;
  Bits sign;     // The sign bit, or 0 for an unsigned type.
  Bits highest;  // For bytes: 1 for a bool, which any byte but 0 makes true.
};

template <typename Bits>
struct FloatCodes {
  using Code = Bits;
  static constexpr bool kHasNan = true;

  TFU_HOST_DEVICE Code operator[](int64_t offset) const {
    constexpr Bits kSign = kSignBit<Bits>;
    const Bits bits = data[offset];
    const Bits magnitude = bits & (kSign - 1);
    // Masks, not branches: signs are unpredictable.
    const Bits negative = Bits{0} - static_cast<Bits>(bits >= kSign);
    const Bits nan = Bits{0} - static_cast<Bits>(magnitude > infinity);
    return (kSign + ((magnitude ^ negative) - negative)) | nan;
  }

  TFU_HOST_DEVICE FloatCodes Over(const Bits* other) const {
    return {other, infinity};
  }

  const Bits* data;
  Bits infinity;
};

// Both parts of a complex number count as NaN when either is.
template <typename Bits>
struct ComplexCodes {
  using Code = Bits;
  static constexpr bool kHasNan = true;

  TFU_HOST_DEVICE Code operator[](int64_t offset) const {
    return parts[offset ^ 1] == kNanCode<Bits> ? kNanCode<Bits> : parts[offset];
  }

  TFU_HOST_DEVICE ComplexCodes Over(const Bits* other) const {
    return {parts.Over(other)};
  }

  FloatCodes<Bits> parts;
};

template <typename Codes>
TFU_HOST_DEVICE bool IsNan(typename Codes::Code code) {
  return Codes::kHasNan && code == kNanCode<typename Codes::Code>;
}

namespace internal {

template <typename Bits>
TFU_HOST_DEVICE IntegerCodes<Bits> Integers(const Keys& keys) {
  return {static_cast<const Bits*>(keys.data),
          keys.kind == Kind::kSigned ? kSignBit<Bits> : Bits{0},
          keys.kind == Kind::kBool ? Bits{1} : Bits{0xFF}};
}

template <typename Bits>
TFU_HOST_DEVICE FloatCodes<Bits> Floats(const Keys& keys) {
  const int fraction_bits = sizeof(Bits) == 8            ? 52
                            : sizeof(Bits) == 4          ? 23
                            : keys.kind == Kind::kBFloat ? 7
                                                         : 10;
  return {static_cast<const Bits*>(keys.data),
          static_cast<Bits>(kSignBit<Bits> - (Bits{1} << fraction_bits))};
}

}  // namespace internal

// Returns `visit(codes)`, where `codes[offset]` is the code of a part of
// `keys`. Not for strings.
template <typename Visit>
TFU_HOST_DEVICE auto WithCodes(const Keys& keys, const Visit& visit) {
  using internal::Floats;
  using internal::Integers;
  const int bytes = keys.part_bytes;
  switch (keys.kind) {
    case Kind::kComplex:
      if (bytes == 4) {
        return visit(ComplexCodes<uint32_t>{Floats<uint32_t>(keys)});
      }
      return visit(ComplexCodes<uint64_t>{Floats<uint64_t>(keys)});
    case Kind::kFloat:
    case Kind::kBFloat:
      if (bytes == 2) return visit(Floats<uint16_t>(keys));
      if (bytes == 4) return visit(Floats<uint32_t>(keys));
      return visit(Floats<uint64_t>(keys));
    default:
      if (bytes == 1) return visit(Integers<uint8_t>(keys));
      if (bytes == 2) return visit(Integers<uint16_t>(keys));
      if (bytes == 4) return visit(Integers<uint32_t>(keys));
      return visit(Integers<uint64_t>(keys));
  }
}

// Whether two parts make their keys unequal.
template <typename Codes>
TFU_HOST_DEVICE bool PartsDiffer(const Codes& codes, int64_t a, int64_t b,
                                 bool equal_nan) {
  return (codes[a] != codes[b]) | (IsNan<Codes>(codes[a]) & !equal_nan);
}

}  // namespace tf_unique

#endif  // KERNELS_CORE_CODES_H_
