// The few things that the host compiler and nvcc spell differently.

#ifndef KERNELS_CORE_PORTABILITY_H_
#define KERNELS_CORE_PORTABILITY_H_

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define TFU_HOST_DEVICE __host__ __device__
#else
#define TFU_HOST_DEVICE
#endif

// On a GPU, an array stays in registers only if its loops are unrolled. A loop
// with a large body is better left as it is.
#ifdef __CUDA_ARCH__
#define TFU_UNROLL _Pragma("unroll")
#define TFU_NO_UNROLL _Pragma("unroll 1")
#else
#define TFU_UNROLL
#define TFU_NO_UNROLL
#endif

namespace tf_unique {

template <typename To, typename From>
TFU_HOST_DEVICE To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(To));
  return to;
}

TFU_HOST_DEVICE inline int PopCount(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

// The upper half of the 128-bit product.
TFU_HOST_DEVICE inline uint64_t MultiplyHigh(uint64_t a, uint64_t b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return static_cast<uint64_t>((static_cast<__uint128_t>(a) * b) >> 64);
#endif
}

// The number of bits that `value` needs: 0 for 0.
inline int BitWidth(uint64_t value) {
  return value == 0 ? 0 : 64 - __builtin_clzll(value);
}

// The largest value of `width` bits.
inline uint64_t LowBits(int width) {
  return width == 0 ? 0 : UINT64_MAX >> (64 - width);
}

TFU_HOST_DEVICE constexpr int64_t DivideUp(int64_t total, int64_t piece) {
  return (total + piece - 1) / piece;
}

}  // namespace tf_unique

#endif  // KERNELS_CORE_PORTABILITY_H_
