// Checks of the arguments, for shape functions and kernels alike. A rank or a
// dimension of -1 is not known yet, and passes. Each throws (errors.h).

#ifndef KERNELS_OPS_ARGUMENTS_H_
#define KERNELS_OPS_ARGUMENTS_H_

#include <cstdint>
#include <string>

#include "kernels/core/request.h"
#include "tensorflow/core/framework/tensor.h"

namespace tf_unique::ops {

// The attributes of any op. Those that an op lacks keep these values.
struct Options {
  Algorithm algorithm = Algorithm::kAuto;
  bool sorted = false;
  bool equal_nan = false;
  bool flatten = false;
  bool ragged = false;
  int64_t size = -1;
  bool with_idx = true;
  bool with_indices = false;
  bool with_count = false;
};

void CheckSize(int64_t size);

// From the context of a shape function or of a kernel's constructor.
template <typename Context>
Options ReadOptions(Context* context) {
  const auto read = [&](const char* name, auto& value) {
    context->GetAttr(name, &value).IgnoreError();
  };
  Options options;
  std::string algorithm;
  read("algorithm", algorithm);
  if (algorithm == "hash") options.algorithm = Algorithm::kHash;
  if (algorithm == "sort") options.algorithm = Algorithm::kSort;
  read("sorted", options.sorted);
  read("equal_nan", options.equal_nan);
  read("flatten", options.flatten);
  read("ragged", options.ragged);
  read("size", options.size);
  read("with_idx", options.with_idx);
  read("with_indices", options.with_indices);
  read("with_count", options.with_count);
  CheckSize(options.size);
  return options;
}

void CheckIsVector(int rank);

void CheckAxisShape(const Options& options, int axis_rank, int64_t entries);

// The axis of an `x` of known rank, counted from 0. `axis` has a valid shape.
int ResolveAxis(const tensorflow::Tensor& axis, int rank);

void CheckKeyCount(int64_t keys);

// For a list `fill_value` of one or more `tensors`. `rank` is the first's.
void CheckFillValue(const Options& options, int tensors, int rank);

void CheckRowShapes(const Options& options, int x_rank, int splits_rank,
                    int64_t splits);

// The rows of `keys` keys. They point into `splits`.
Rows ReadRowSplits(const tensorflow::Tensor& splits, int64_t keys);

// Refuses dimensions whose product overflows.
void CheckResultShape(absl::Span<const int64_t> dimensions);

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_ARGUMENTS_H_
