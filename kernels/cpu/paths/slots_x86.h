// The loops of slots.cc in AVX2 and AVX-512. The last two functions choose one,
// and return how many words it has done.

#ifndef KERNELS_CPU_PATHS_SLOTS_X86_H_
#define KERNELS_CPU_PATHS_SLOTS_X86_H_

// GCC 12 warns of the undefined lanes that its own header makes on purpose.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include "kernels/cpu/paths/slot_hash.h"
#include "kernels/cpu/paths/slots.h"
#include "kernels/cpu/runtime/bits.h"
#include "kernels/cpu/runtime/vectorize.h"

namespace tf_unique::cpu {

// Four words' folded sums, in the low halves of the lanes.
__attribute__((target("avx2"))) inline __m256i FoldFour(const Factors& factors,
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

// Factors::Hash on eight words at a time.
__attribute__((target("avx2"), flatten)) inline int64_t HashWithAvx2(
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

// A bit for each of four pairs.
__attribute__((target("avx2"))) inline uint32_t EqualFour(const uint64_t* a,
                                                          const uint64_t* b) {
  return _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(
      _mm256_loadu_si256(reinterpret_cast<const __m256i*>(a)),
      _mm256_loadu_si256(reinterpret_cast<const __m256i*>(b)))));
}

// ListUnsettled() on eight words at a time.
__attribute__((target("avx2,popcnt"), flatten)) inline int ListWithAvx2(
    const uint64_t* words, const uint64_t* held, const int32_t* idx, int count,
    Leave leave, Unsettled& unsettled) {
  const uint32_t empties_stay = leave == Leave::kCollisions ? 0 : 0xFF;
  int32_t* next = unsettled.which;
  int i = 0;
  for (; i + 8 <= count; i += 8) {
    const uint32_t same = EqualFour(words + i, held + i) |
                          EqualFour(words + i + 4, held + i + 4) << 4;
    const uint32_t empty = _mm256_movemask_ps(
        _mm256_loadu_ps(reinterpret_cast<const float*>(idx + i)));
    const uint32_t open = ((same | empty) ^ 0xFF) | (empty & empties_stay);
    const __m256i places = _mm256_cvtepu16_epi32(
        _mm_load_si128(reinterpret_cast<const __m128i*>(kBitPlaces.of[open])));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(next),
                        _mm256_add_epi32(places, _mm256_set1_epi32(i)));
    next += __builtin_popcount(open);
  }
  unsettled.count = next - unsettled.which;
  return i;
}

TFU_AVX512 inline __m512i SumEight(const Factors& factors, __m512i words) {
  words ^= _mm512_set1_epi64(factors.flips);
  return _mm512_add_epi64(
      _mm512_mul_epu32(words, _mm512_set1_epi32(factors.low)),
      _mm512_mul_epu32(_mm512_srli_epi64(words, 32),
                       _mm512_set1_epi32(factors.high)));
}

TFU_AVX512 inline __m512i Iota() {
  return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14,
                           15);
}

// Factors::Hash on sixteen words.
TFU_AVX512 inline __m512i HashSixteen(const Factors& factors,
                                      const uint64_t* words) {
  const __m512i front = SumEight(factors, _mm512_loadu_si512(words));
  const __m512i back = SumEight(factors, _mm512_loadu_si512(words + 8));
  const __m512i lows = _mm512_slli_epi32(Iota(), 1);
  const __m512i folded =
      _mm512_permutex2var_epi32(front, lows, back) ^
      _mm512_permutex2var_epi32(front, lows | _mm512_set1_epi32(1), back);
  return _mm512_srlv_epi32(
      _mm512_mullo_epi32(folded, _mm512_set1_epi32(factors.spreader)),
      _mm512_set1_epi32(factors.shift));
}

TFU_AVX512 __attribute__((flatten)) inline int64_t HashWithAvx512(
    Factors factors, const uint64_t* words, int64_t count, uint32_t* hashes) {
  int64_t i = 0;
  for (; i + 16 <= count; i += 16) {
    _mm512_storeu_si512(hashes + i, HashSixteen(factors, words + i));
  }
  return i;
}

// ListUnsettled() on sixteen words at a time.
TFU_AVX512 __attribute__((flatten)) inline int ListWithAvx512(
    const uint64_t* words, const uint64_t* held, const int32_t* idx, int count,
    Leave leave, Unsettled& unsettled) {
  const uint32_t empties_stay = leave == Leave::kCollisions ? 0 : 0xFFFF;
  int32_t* next = unsettled.which;
  int i = 0;
  for (; i + 16 <= count; i += 16) {
    const auto differ = [&](int at) TFU_AVX512 {
      return _mm512_cmpneq_epi64_mask(_mm512_loadu_si512(words + at),
                                      _mm512_loadu_si512(held + at));
    };
    const uint32_t empty = _mm512_movepi32_mask(_mm512_loadu_si512(idx + i));
    const uint32_t open = (_mm512_kunpackb(differ(i + 8), differ(i)) & ~empty) |
                          (empty & empties_stay);
    _mm512_storeu_si512(
        next, _mm512_maskz_compress_epi32(
                  open, _mm512_add_epi32(Iota(), _mm512_set1_epi32(i))));
    next += PopCount(open);
  }
  unsettled.count = next - unsettled.which;
  return i;
}

inline int64_t HashWithVectors(const Tuning& tuning, const Factors& factors,
                               const uint64_t* words, int64_t count,
                               uint32_t* hashes) {
  if (UsesAvx512(tuning)) return HashWithAvx512(factors, words, count, hashes);
  return UsesAvx2(tuning) ? HashWithAvx2(factors, words, count, hashes) : 0;
}

inline int ListWithVectors(const Tuning& tuning, const uint64_t* words,
                           const uint64_t* held, const int32_t* idx, int count,
                           Leave leave, Unsettled& unsettled) {
  if (!UsesAvx2(tuning)) return 0;
  const auto list = UsesAvx512(tuning) ? ListWithAvx512 : ListWithAvx2;
  return list(words, held, idx, count, leave, unsettled);
}

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_PATHS_SLOTS_X86_H_
