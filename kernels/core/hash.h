// Seeded hashing of words. No result depends on a hash, only the speed does.

#ifndef KERNELS_CORE_HASH_H_
#define KERNELS_CORE_HASH_H_

#include <cstdint>

#include "kernels/core/portability.h"

namespace tf_unique {

// The fractions of the square roots of 3 and 5: odd, with no pattern.
inline constexpr uint64_t kMixer = 0xBB67AE8584CAA73B;
inline constexpr uint64_t kSpreader = 0x3C6EF372FE94F82B;

// wyhash's folded multiply: the XOR of both halves of the 128-bit product, so
// that high bits reach the low ones.
TFU_HOST_DEVICE inline uint64_t FoldedProduct(uint64_t a, uint64_t b) {
#ifdef __CUDA_ARCH__
  return a * b ^ MultiplyHigh(a, b);
#else
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
#endif
}

// The hash state after one more word.
TFU_HOST_DEVICE inline uint64_t Absorb(uint64_t state, uint64_t word) {
  return FoldedProduct(state ^ word, kMixer);
}

// Random, and the same for the life of the process.
uint64_t ProcessSeed();

// Places words in tables. Use the high bits of a hash: they are the best mixed.
struct WordHash {
  uint64_t seed = ProcessSeed();
  uint64_t spreader = kSpreader;  // Tests pass a power of two, to collide.

  TFU_HOST_DEVICE uint64_t operator()(uint64_t word) const {
    return Absorb(seed, word) * spreader;
  }

  // An unrelated hash, for keys that this one has put together.
  TFU_HOST_DEVICE WordHash Next() const {
    return {Absorb(seed, kSpreader) + 1, spreader};
  }
};

}  // namespace tf_unique

#endif  // KERNELS_CORE_HASH_H_
