#include "kernels/ops/checks.h"

#include "absl/strings/str_join.h"
#include "kernels/ops/errors.h"

namespace tf_unique::ops {
namespace {

bool RankFits(int rank, int wanted) { return rank < 0 || rank == wanted; }

}  // namespace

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

int ResolveAxis(tensorflow::DataType dtype, const void* axis, int rank) {
  const int64_t value = dtype == tensorflow::DT_INT64
                            ? *static_cast<const int64_t*>(axis)
                            : *static_cast<const int32_t*>(axis);
  Require(rank > 0, "axis must be None for a scalar x, but is ", value);
  Require(value >= -rank && value < rank, "axis must be in [", -rank, ", ",
          rank, ") for x of rank ", rank, ", but is ", value);
  return static_cast<int>(value < 0 ? value + rank : value);
}

void CheckKeyCount(int64_t keys) {
  Require(keys <= kMaxKeys, "x must have at most ", kMaxKeys, " keys, but has ",
          keys);
}

void CheckFillValue(const Options& options, int rank) {
  Require(options.num_fill_values == 1,
          "fill_value must list 0 or 1 tensors, but lists ",
          options.num_fill_values);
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
