// The rows of a dense, ragged or sparse batch.
//
// tf.data wraps a ragged tensor in a scalar variant, which encodes as its
// nested splits and then its values. A sparse one is three variants, each a
// tensor.

#ifndef KERNELS_OPS_DATASETS_BATCH_PARTS_H_
#define KERNELS_OPS_DATASETS_BATCH_PARTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "kernels/cpu/runtime/context.h"
#include "tensorflow/core/framework/tensor.h"

namespace tf_unique::ops {

struct BatchPart {
  // Any other variant is opaque, and has no rows to choose from.
  enum Form { kDense, kRagged, kSparse, kOpaque };

  Form form;
  tensorflow::Tensor whole;
  tensorflow::Tensor values;
  std::vector<tensorflow::Tensor> nested_splits;  // If ragged.
  tensorflow::Tensor indices, dense_shape;        // If sparse.
};

// Checks that a component of a batch has `count` rows.
BatchPart TakeApart(const tensorflow::Tensor& component, bool is_composite,
                    int64_t count);

// Appends the dtypes and inner dimensions. One tensor can hold the rows of
// parts that agree on those, unless they are opaque.
void AppendRowShape(const BatchPart& part, std::string& shape);

struct ChosenRows {
  const BatchPart* part;
  absl::Span<const int32_t> rows;  // Ascending.
};

// Returns a component with these rows, of at least one part.
tensorflow::Tensor JoinRows(const cpu::Context& cpu,
                            std::vector<ChosenRows> sources);

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_DATASETS_BATCH_PARTS_H_
