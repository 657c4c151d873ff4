#include "kernels/ops/arguments.h"

#include <string>

#include "absl/strings/str_join.h"
#include "kernels/ops/errors.h"

namespace tf_unique::ops {
namespace {

bool RankFits(int rank, int wanted) { return rank < 0 || rank == wanted; }

// An int32 or int64 tensor as the starts of rows.
Rows AsStarts(const tensorflow::Tensor& tensor) {
  return {tensor.NumElements() - 1, tensor.data(),
          tensor.dtype() == tensorflow::DT_INT64};
}

}  // namespace

void CheckSize(int64_t size) {
  Require(size >= -1 && size <= kMaxKeys, "size must be from 0 to ", kMaxKeys,
          ", or -1 for none, but is ", size);
}

void CheckIsVector(int rank) {
  Require(RankFits(rank, 1), "x must be 1-D, but has rank ", rank,
          ". unique_v2, unique_with_counts_v2, unique_all and "
          "unique_values take any rank, with axis=None or an axis");
}

void CheckAxisShape(const Options& options, int axis_rank, int64_t entries) {
  Require(axis_rank <= 1, "axis must be a scalar or a vector, but has rank ",
          axis_rank);
  Require(entries <= 1, "axis must have at most one entry, but has ", entries);
  Require(!options.flatten || entries <= 0,
          "axis must be empty with flatten, but has an entry");
}

int ResolveAxis(const tensorflow::Tensor& axis, int rank) {
  if (axis.NumElements() == 0) {
    CheckIsVector(rank);
    return 0;
  }
  const int64_t value = AsStarts(axis).Start(0);
  Require(rank > 0, "axis must be None for a scalar x, but is ", value);
  Require(value >= -rank && value < rank, "axis must be in [", -rank, ", ",
          rank, ") for x of rank ", rank, ", but is ", value);
  return static_cast<int>(value < 0 ? value + rank : value);
}

void CheckKeyCount(int64_t keys) {
  Require(keys <= kMaxKeys, "x must have at most ", kMaxKeys, " keys, but has ",
          keys);
}

void CheckFillValue(const Options& options, int tensors, int rank) {
  Require(tensors == 1, "fill_value must list 0 or 1 tensors, but lists ",
          tensors);
  Require(options.size >= 0, "fill_value needs size, which is unset");
  Require(RankFits(rank, 0), "fill_value must be a scalar, but has rank ",
          rank);
}

void CheckRowShapes(const Options& options, int x_rank, int splits_rank,
                    int64_t splits) {
  Require(RankFits(x_rank, 2 - options.ragged), "x must be 2-D, but has rank ",
          x_rank + options.ragged,
          options.ragged ? " with its row_splits" : "");
  Require(RankFits(splits_rank, 1), "row_splits must be 1-D, but has rank ",
          splits_rank);
  if (options.ragged) {
    Require(splits != 0, "row_splits must start at 0, but is empty");
  } else {
    Require(splits <= 0, "row_splits must be empty unless ragged, but has ",
            splits, " entries");
  }
}

Rows ReadRowSplits(const tensorflow::Tensor& splits, int64_t keys) {
  const Rows rows = AsStarts(splits);
  Require(rows.Start(0) == 0 && rows.Start(rows.count) == keys,
          "row_splits must run from 0 to the number of values, ", keys,
          ", but runs from ", rows.Start(0), " to ", rows.Start(rows.count));
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t start = rows.Start(row), end = rows.Start(row + 1);
    if (start > end) {
      Refuse("row_splits must not decrease, but has ", start, " before ", end);
    }
  }
  return rows;
}

void CheckResultShape(absl::Span<const int64_t> dimensions) {
  int64_t product = 1;
  for (const int64_t dimension : dimensions) {
    if (dimension >= 0 &&
        __builtin_mul_overflow(product, dimension, &product)) {
      Refuse(
          "size must leave y with fewer than 2^63 elements, but gives it the "
          "shape [",
          absl::StrJoin(dimensions, ", "), "]");
    }
  }
}

}  // namespace tf_unique::ops
