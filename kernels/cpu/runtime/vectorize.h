// Chooses the instruction set at run time.
//
// Hot loops are plain C++. Vectorized() has the compiler build a loop twice,
// once for any processor and once with AVX2, BMI2 and POPCNT.

#ifndef KERNELS_CPU_RUNTIME_VECTORIZE_H_
#define KERNELS_CPU_RUNTIME_VECTORIZE_H_

#include "kernels/cpu/tuning.h"

namespace tf_unique::cpu {

#ifdef __x86_64__

inline bool UsesAvx2(const Tuning& tuning) {
  return tuning.max_vector_bits >= 256 && __builtin_cpu_supports("avx2") &&
         __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
         __builtin_cpu_supports("popcnt");
}

// A few loops are written for it by hand. The first processors that had it slow
// down when they use it, and VBMI2 tells the later ones from those.
#define TFU_AVX512       \
  __attribute__((target( \
      "avx512f,avx512vl,avx512bw,avx512dq,avx512vbmi2,bmi,bmi2,popcnt")))

inline bool UsesAvx512(const Tuning& tuning) {
  return tuning.max_vector_bits >= 512 &&
         __builtin_cpu_supports("avx512vbmi2") &&
         __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq");
}

namespace internal {

// `loop` is a copy, so that no store can alias what it captured by value.
template <typename Loop, typename... Args>
__attribute__((target("avx2,bmi,bmi2,popcnt"), flatten)) auto WithAvx2(
    Loop loop, Args... args) {
  return loop(args...);
}

}  // namespace internal

#endif

template <typename Loop, typename... Args>
auto Vectorized(const Tuning& tuning, const Loop& loop, Args... args) {
#ifdef __x86_64__
  if (UsesAvx2(tuning)) {
    return internal::WithAvx2(loop, args...);
  }
#endif
  return loop(args...);
}

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RUNTIME_VECTORIZE_H_
