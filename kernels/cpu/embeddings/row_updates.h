// One step of Adagrad or Adam on some rows of a table, in place.

#ifndef KERNELS_CPU_EMBEDDINGS_ROW_UPDATES_H_
#define KERNELS_CPU_EMBEDDINGS_ROW_UPDATES_H_

#include <cstdint>

#include "kernels/core/segments.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

// Each has the number of arrays that it updates: the table, and then its slots.
// They are Adagrad's accumulator, or Adam's two moments and the largest second
// moment so far.
enum class UpdateRule { kAdagrad = 2, kAdam = 3, kAmsgrad = 4 };

template <typename Real>
struct RowUpdate {
  UpdateRule rule;
  Real* arrays[4];  // Each is [table_rows, width], and none overlaps another.
  int64_t table_rows;
  int64_t width;

  IndexArray rows;  // They must be distinct, as threads update them unlocked.
  int64_t count;
  const Real* gradient;  // [count, width]

  Real rate;  // For Adam, with its bias correction.
  Real epsilon;
  Real one_minus_beta_1, one_minus_beta_2;
};

// If a row is out of range, it throws std::invalid_argument and writes nothing.
template <typename Real>
void UpdateRows(const Context& context, const RowUpdate<Real>& update);

// Throws std::invalid_argument unless each of `ids` is in [0, limit).
void CheckRowNumbers(const Context& context, const char* name, IndexArray ids,
                     int64_t count, int64_t limit);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_EMBEDDINGS_ROW_UPDATES_H_
