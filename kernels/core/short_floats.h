// Converts 16-bit floats to and from float32, rounding to nearest even. There
// are no branches, so loops over these vectorize.

#ifndef KERNELS_CORE_SHORT_FLOATS_H_
#define KERNELS_CORE_SHORT_FLOATS_H_

#include <cstdint>

#include "kernels/core/portability.h"

namespace tf_unique {

namespace internal {

inline constexpr uint32_t kFloatInfinity = 0x7F800000;

// The bits of the float32 2^exponent.
TFU_HOST_DEVICE constexpr uint32_t PowerOfTwo(int exponent) {
  return static_cast<uint32_t>(127 + exponent) << 23;
}

TFU_HOST_DEVICE inline uint32_t Choose(bool first, uint32_t a, uint32_t b) {
  const uint32_t mask = 0u - first;
  return (a & mask) | (b & ~mask);
}

TFU_HOST_DEVICE inline uint32_t RoundOffBits(uint32_t bits, int dropped) {
  const uint32_t is_odd = bits >> dropped & 1;
  return (bits + (1u << (dropped - 1)) - 1 + is_odd) >> dropped;
}

}  // namespace internal

struct BFloat16 {
  BFloat16() = default;
  TFU_HOST_DEVICE explicit BFloat16(float value) {
    using namespace internal;
    const uint32_t wide = BitCast<uint32_t>(value);
    const bool is_nan = (wide & INT32_MAX) > kFloatInfinity;
    bits = Choose(is_nan, 0x7FC0, RoundOffBits(wide, 16));
  }
  TFU_HOST_DEVICE explicit operator float() const {
    return BitCast<float>(uint32_t{bits} << 16);
  }

  uint16_t bits;
};

// Its fraction is 13 bits shorter than float32's, and its bias 112 less.
struct Float16 {
  static constexpr uint32_t kRebias = 112u << 23;

  Float16() = default;
  TFU_HOST_DEVICE explicit Float16(float value) {
    using namespace internal;
    const uint32_t wide = BitCast<uint32_t>(value);
    const uint32_t magnitude = wide & INT32_MAX;
    // The last bit of 0.5 is worth 2^-24, as that of a subnormal float16 is.
    const uint32_t subnormal =
        BitCast<uint32_t>(BitCast<float>(magnitude) + 0.5f) - PowerOfTwo(-1);
    const uint32_t finite = Choose(magnitude < PowerOfTwo(-14), subnormal,
                                   RoundOffBits(magnitude - kRebias, 13));
    const uint32_t beyond = Choose(magnitude > kFloatInfinity, 0x7E00, 0x7C00);
    bits = Choose(magnitude < PowerOfTwo(16), finite, beyond) |
           (wide >> 16 & 0x8000);
  }
  TFU_HOST_DEVICE explicit operator float() const {
    using namespace internal;
    const uint32_t magnitude = bits & 0x7FFF;
    const uint32_t subnormal =
        BitCast<uint32_t>(BitCast<float>(PowerOfTwo(-1) + magnitude) - 0.5f);
    const uint32_t normal =
        (magnitude << 13) + Choose(magnitude < 0x7C00, kRebias, 2 * kRebias);
    return BitCast<float>(Choose(magnitude < 0x400, subnormal, normal) |
                          (uint32_t{bits} & 0x8000) << 16);
  }

  uint16_t bits;
};

}  // namespace tf_unique

#endif  // KERNELS_CORE_SHORT_FLOATS_H_
