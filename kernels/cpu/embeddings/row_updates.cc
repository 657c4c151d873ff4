#include "kernels/cpu/embeddings/row_updates.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "kernels/cpu/runtime/columns.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/runtime/read_ahead.h"
#include "kernels/cpu/runtime/standard_floats.h"

namespace tf_unique::cpu {
namespace {

// The arithmetic is that of Keras's dense step, in the same order.
template <UpdateRule kRule, typename Real>
void UpdateRow(const RowUpdate<Real>& update, int64_t start,
               const Real* gradient) {
  Real* table = update.arrays[0] + start;
  const auto slot = [&](int number, int64_t column) -> Real& {
    return update.arrays[number][start + column];
  };
  ForEachColumn<32 / sizeof(Real)>(update.width, [&](int64_t c) {
    const Real g = gradient[c];
    if constexpr (kRule == UpdateRule::kAdagrad) {
      const Real total = slot(1, c) += g * g;
      table[c] -= update.rate * g / std::sqrt(total + update.epsilon);
    } else {
      const Real m = slot(1, c) += (g - slot(1, c)) * update.one_minus_beta_1;
      Real v = slot(2, c) += (g * g - slot(2, c)) * update.one_minus_beta_2;
      if constexpr (kRule == UpdateRule::kAmsgrad) {
        v = slot(3, c) = std::max(v, slot(3, c));
      }
      table[c] -= m * update.rate / (std::sqrt(v) + update.epsilon);
    }
  });
}

template <UpdateRule kRule, typename Real>
void UpdateByRule(const Context& context, const RowUpdate<Real>& update) {
  constexpr int kArrays = static_cast<int>(kRule);
  const int64_t row_bytes = update.width * sizeof(Real);
  const RowPrefetcher prefetcher(row_bytes, kArrays);
  const int64_t ahead = prefetcher.ahead();
  const int64_t work = kArrays * (4 + row_bytes / 32);
  ForEachPiece(
      context.For(update.count * work), update.count,
      DivideUp(context.tuning.task_keys, work),
      [=](int64_t begin, int64_t end) {
        const StandardFloats floats;
        for (int64_t i = begin - ahead; i < end; ++i) {
          for (int a = 0; a < kArrays && i + ahead < end; ++a) {
            prefetcher.Fetch(update.arrays[a] +
                             update.rows.Get(i + ahead) * update.width);
          }
          if (i < begin) continue;
          UpdateRow<kRule>(update, update.rows.Get(i) * update.width,
                           update.gradient + i * update.width);
        }
      });
}

}  // namespace

void CheckRowNumbers(const Context& context, const char* name, IndexArray ids,
                     int64_t count, int64_t limit) {
  const auto find_wrong = [&](const auto* values) {
    return FindFirst(context, count, [=](int64_t i) {
      return values[i] < 0 || values[i] >= limit;
    });
  };
  const int64_t wrong = ids.is_int64
                            ? find_wrong(static_cast<const int64_t*>(ids.data))
                            : find_wrong(ids.AsInt32());
  if (wrong == count) return;
  throw std::invalid_argument(std::string(name) + " must be in [0, " +
                              std::to_string(limit) + "), but has " +
                              std::to_string(ids.Get(wrong)) + " at position " +
                              std::to_string(wrong));
}

template <typename Real>
void UpdateRows(const Context& context, const RowUpdate<Real>& update) {
  CheckRowNumbers(context, "The gradient's indices", update.rows, update.count,
                  update.table_rows);
  switch (update.rule) {
    case UpdateRule::kAdagrad:
      return UpdateByRule<UpdateRule::kAdagrad>(context, update);
    case UpdateRule::kAdam:
      return UpdateByRule<UpdateRule::kAdam>(context, update);
    case UpdateRule::kAmsgrad:
      return UpdateByRule<UpdateRule::kAmsgrad>(context, update);
  }
}

template void UpdateRows(const Context&, const RowUpdate<float>&);
template void UpdateRows(const Context&, const RowUpdate<double>&);

}  // namespace tf_unique::cpu
