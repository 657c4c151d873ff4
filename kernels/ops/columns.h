// Tensors as the columns of records, and memory for what outlasts a call.

#ifndef KERNELS_OPS_COLUMNS_H_
#define KERNELS_OPS_COLUMNS_H_

#include "kernels/cpu/records/column.h"
#include "kernels/cpu/runtime/context.h"
#include "tensorflow/core/framework/tensor.h"

namespace tf_unique::ops {

// Checks a vector of int32 or int64 that splits so many values.
Segments SplitsIn(const tensorflow::Tensor& splits, int64_t values);

// Checks the runs that `splits` makes of the vector `values`.
cpu::Column RunsIn(const tensorflow::Tensor& values,
                   const tensorflow::Tensor& splits);

// Throws if there is no memory for it.
tensorflow::Tensor NewHostTensor(tensorflow::DataType dtype,
                                 const tensorflow::TensorShape& shape);

// The heap, with no threads.
const cpu::Context& LastingContext();

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_COLUMNS_H_
