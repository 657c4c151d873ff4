// The shape function of every op. It keeps each dimension that is known.

#ifndef KERNELS_OPS_SHAPES_H_
#define KERNELS_OPS_SHAPES_H_

#include "kernels/ops/definitions.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace tf_unique::ops {

absl::Status InferShapes(
    const Op& op, tensorflow::shape_inference::InferenceContext* context);

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_SHAPES_H_
