// The shape functions. They keep every dimension that is known.

#ifndef KERNELS_OPS_SHAPES_H_
#define KERNELS_OPS_SHAPES_H_

#include "kernels/ops/arguments.h"
#include "kernels/ops/errors.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace tf_unique::ops {

using tensorflow::shape_inference::InferenceContext;

// The outputs of every op. Only the op by rows has the last.
enum Output { kY, kIdx, kIndices, kCount, kYSplits };

void InferForVector(InferenceContext* context, const Options& options);
void InferForAxis(InferenceContext* context, const Options& options);
void InferForRows(InferenceContext* context, const Options& options);

template <auto kInfer>
absl::Status ShapeFunction(InferenceContext* context) {
  return Guarded([&] { kInfer(context, ReadOptions(context)); });
}

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_SHAPES_H_
