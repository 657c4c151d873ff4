// Multilinear hashing: the halves of a word are multiplied by secret factors
// and summed, so that no fixed pair of words collides for many seeds. Folding
// the sum then breaks up arithmetic progressions, which would cluster under
// linear probing.

#include "kernels/cpu/paths/slot_hashes.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "kernels/cpu/runtime/vectorize.h"

namespace tf_unique::cpu {
namespace {

uint32_t Fold(uint64_t word) { return word ^ word >> 32; }

struct Factors {
  Factors(const WordHash& hash, int bits)
      : flips(hash.seed * kMixer),
        low(hash.seed | 0x80000001),
        high(hash.seed >> 32 | 0x80000001),
        spreader(Fold(hash.spreader)),
        shift(32 - bits) {}

  uint32_t Hash(uint64_t word) const {
    word ^= flips;
    return Fold((word & UINT32_MAX) * low + (word >> 32) * high) * spreader >>
           shift;
  }

  uint64_t flips;
  uint32_t low;
  uint32_t high;
  uint32_t spreader;
  int shift;
};

#ifdef __x86_64__

// Four words' folded sums, in the low halves of the lanes.
__attribute__((target("avx2"))) __m256i FoldFour(const Factors& factors,
                                                 const uint64_t* words) {
  const __m256i word =
      _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words)) ^
      _mm256_set1_epi64x(factors.flips);
  const __m256i sum =
      _mm256_add_epi64(_mm256_mul_epu32(word, _mm256_set1_epi32(factors.low)),
                       _mm256_mul_epu32(_mm256_srli_epi64(word, 32),
                                        _mm256_set1_epi32(factors.high)));
  return sum ^ _mm256_srli_epi64(sum, 32);
}

// Factors::Hash on eight words at a time. Returns how many it has done.
__attribute__((target("avx2"), flatten)) int64_t HashWithAvx2(
    Factors factors, const uint64_t* words, int64_t count, uint32_t* hashes) {
  const __m256i in_order = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    const __m256i interleaved = _mm256_blend_epi32(
        FoldFour(factors, words + i),
        _mm256_slli_epi64(FoldFour(factors, words + i + 4), 32), 0b10101010);
    const __m256i spread =
        _mm256_mullo_epi32(_mm256_permutevar8x32_epi32(interleaved, in_order),
                           _mm256_set1_epi32(factors.spreader));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(hashes + i),
                        _mm256_srli_epi32(spread, factors.shift));
  }
  return i;
}

#endif

}  // namespace

void HashToSlots(const Tuning& tuning, const WordHash& hash, int bits,
                 const uint64_t* words, int64_t count, uint32_t* hashes) {
  const Factors factors(hash, bits);
  int64_t i = 0;
#ifdef __x86_64__
  if (UsesAvx2(tuning)) i = HashWithAvx2(factors, words, count, hashes);
#endif
  for (; i < count; ++i) hashes[i] = factors.Hash(words[i]);
}

}  // namespace tf_unique::cpu
