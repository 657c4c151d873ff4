#include "kernels/cpu/embeddings/bags.h"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/embeddings/row_updates.h"
#include "kernels/cpu/members/members.h"
#include "kernels/cpu/runtime/columns.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/runtime/read_ahead.h"
#include "kernels/cpu/runtime/standard_floats.h"

namespace tf_unique::cpu {
namespace {

// Calls `start(bag)`, and then `visit(bag, entry, its row)` for each entry that
// is not masked. One thread takes a whole bag, in order.
template <typename Real, typename Start, typename Visit>
void ForEachRow(const Context& context, const Bags<Real> bags,
                const BagRows<Real> rows, const Start start,
                const Visit visit) {
  CheckRowNumbers(context, "ids", rows.ids, bags.entries, rows.table_rows);
  const int64_t count = bags.segments.count;
  const int64_t row_bytes = bags.width * sizeof(Real);
  if (count == 0) return;
  const RowPrefetcher prefetcher(row_bytes);
  const int64_t work_of_bag = (1 + bags.entries / count) * (1 + row_bytes / 64);
  ForEachPiece(context.For(count * work_of_bag), count,
               DivideUp(context.tuning.task_keys, work_of_bag),
               [=](int64_t begin, int64_t end) {
                 const StandardFloats floats;
                 for (int64_t bag = begin; bag < end; ++bag) {
                   start(bag);
                   const int64_t stop = bags.segments.Start(bag + 1);
                   for (int64_t i = bags.segments.Start(bag); i < stop; ++i) {
                     const int64_t soon = rows.ids.Get(
                         std::min(i + prefetcher.ahead(), bags.entries - 1));
                     prefetcher.Fetch(rows.table + soon * bags.width);
                     const int64_t id = rows.ids.Get(i);
                     if (id != rows.masked_id)
                       visit(bag, i, rows.table + id * bags.width);
                   }
                 }
               });
}

template <typename Real>
constexpr int kPerVector = 32 / sizeof(Real);

}  // namespace

template <typename Real>
void SumBags(const Context& context, const Bags<Real>& bags,
             const BagRows<Real>& rows, Real* sums) {
  const int64_t width = bags.width;
  ForEachRow(
      context, bags, rows,
      [=](int64_t bag) { std::fill_n(sums + bag * width, width, Real{0}); },
      [=, weights = bags.weights](int64_t bag, int64_t entry, const Real* row) {
        const Real weight = weights ? weights[entry] : 1;
        Real* sum = sums + bag * width;
        ForEachColumn<kPerVector<Real>>(
            width, [&](int64_t c) { sum[c] += weight * row[c]; });
      });
}

template <typename Real>
void BagsTableGradient(const Context& context, const Bags<Real>& bags,
                       const Grouping& by_id, const Real* gradient,
                       Real* values) {
  const auto bag_of = context.Allocate<int32_t>(bags.entries);
  Vectorized(context.tuning, [to = bag_of.data(), segments = bags.segments] {
    for (int32_t bag = 0; bag < segments.count; ++bag) {
      std::fill(to + segments.Start(bag), to + segments.Start(bag + 1), bag);
    }
  });
  SumGatheredRows<Real>(context, by_id,
                        {gradient, bags.width, bag_of.data(), bags.weights},
                        values);
}

template <typename Real>
void BagsWeightsGradient(const Context& context, const Bags<Real>& bags,
                         const BagRows<Real>& rows, const Real* gradient,
                         Real* of_weights) {
  constexpr int kLanes = kPerVector<Real>;
  Fill(context, of_weights, bags.entries, Real{0});
  ForEachRow(
      context, bags, rows, [](int64_t) {},
      [=, width = bags.width](int64_t bag, int64_t entry, const Real* row) {
        // A sum for each lane vectorizes, with no change of order.
        Real lanes[kLanes] = {};
        const Real* of_sum = gradient + bag * width;
        int64_t c = 0;
        for (; c + kLanes <= width; c += kLanes) {
          for (int j = 0; j < kLanes; ++j)
            lanes[j] += row[c + j] * of_sum[c + j];
        }
        for (; c < width; ++c) lanes[0] += row[c] * of_sum[c];
        of_weights[entry] = std::accumulate(lanes, lanes + kLanes, Real{0});
      });
}

template void SumBags(const Context&, const Bags<float>&, const BagRows<float>&,
                      float*);
template void BagsTableGradient(const Context&, const Bags<float>&,
                                const Grouping&, const float*, float*);
template void BagsWeightsGradient(const Context&, const Bags<float>&,
                                  const BagRows<float>&, const float*, float*);
template void SumBags(const Context&, const Bags<double>&,
                      const BagRows<double>&, double*);
template void BagsTableGradient(const Context&, const Bags<double>&,
                                const Grouping&, const double*, double*);
template void BagsWeightsGradient(const Context&, const Bags<double>&,
                                  const BagRows<double>&, const double*,
                                  double*);

}  // namespace tf_unique::cpu
