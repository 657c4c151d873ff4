// Loops over the columns of a short row.

#ifndef KERNELS_CPU_RUNTIME_COLUMNS_H_
#define KERNELS_CPU_RUNTIME_COLUMNS_H_

#include <algorithm>
#include <cstdint>

namespace tf_unique::cpu {

// Calls `step(column)` for each column, in runs of fixed lengths. Each run
// compiles to whole vectors, with no checks around it.
template <int kPerVector, typename Step>
void ForEachColumn(int64_t width, const Step& step) {
  int64_t column = 0;
  const auto run = [&](int length) {
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int i = 0; i < length; ++i) step(column + i);
    column += length;
  };
  while (width - column >= kPerVector) run(kPerVector);
  if (width - column >= kPerVector / 2) run(kPerVector / 2);
  if (kPerVector >= 8 && width - column >= kPerVector / 4) run(kPerVector / 4);
  // The known bound keeps the compiler from vectorizing what is left.
  constexpr int kMostLeft = std::max(kPerVector / 4, 2) - 1;
  for (int i = 0; i < kMostLeft && column < width; ++i) step(column++);
}

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RUNTIME_COLUMNS_H_
