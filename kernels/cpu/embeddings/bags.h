// Sums the rows of an embedding table by bag, and gives the gradients of that.
// No array with a row for each id is ever made.
//
//   ids        7 5 7 9
//   splits     0 2 4
//   sums       table[7] + table[5],  table[7] + table[9]
//   gradient   7: g[0] + g[1],  5: g[0],  9: g[1]

#ifndef KERNELS_CPU_EMBEDDINGS_BAGS_H_
#define KERNELS_CPU_EMBEDDINGS_BAGS_H_

#include <cstdint>

#include "kernels/core/members.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

// A bag is a segment of entries, each with an id and a weight. The caller has
// checked the segments. Sums have the same bits on any number of threads.
template <typename Real>
struct Bags {
  Segments segments;
  int64_t entries;      // At most kMaxKeys, as is the number of bags.
  const Real* weights;  // Null for ones.
  int64_t width;        // Of the table, of the sums and of their gradient.
};

// The rows that the entries name. Both functions that take it throw
// std::invalid_argument for an id that is out of range.
template <typename Real>
struct BagRows {
  const Real* table;
  int64_t table_rows;
  IndexArray ids;
  int64_t masked_id;  // Entries with this id are left out.
};

template <typename Real>
void SumBags(const Context& context, const Bags<Real>& bags,
             const BagRows<Real>& rows, Real* sums);

// `gradient` is that of the sums. `by_id` groups the entries by their ids, and
// `values` gets a row of the table's gradient for each group.
template <typename Real>
void BagsTableGradient(const Context& context, const Bags<Real>& bags,
                       const Grouping& by_id, const Real* gradient,
                       Real* values);

template <typename Real>
void BagsWeightsGradient(const Context& context, const Bags<Real>& bags,
                         const BagRows<Real>& rows, const Real* gradient,
                         Real* of_weights);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_EMBEDDINGS_BAGS_H_
