// Keys whose length differs from record to record, as strings that a vocabulary
// can hold.

#ifndef KERNELS_OPS_VOCABULARY_RUNS_H_
#define KERNELS_OPS_VOCABULARY_RUNS_H_

#include "tensorflow/core/framework/tensor.h"

namespace tf_unique::ops {

struct PackedRuns {
  tensorflow::Tensor strings;  // Equal where the runs are, if all NaNs are.
  tensorflow::Tensor nans;     // float32: NaN where a run has one, or else 0.
};

// Packs the runs that `splits` makes of the vector `values`. The results are
// vectors, or scalars for the one run of a record that is not `batched`.
PackedRuns PackRuns(const tensorflow::Tensor& values,
                    const tensorflow::Tensor& splits, bool batched);

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_VOCABULARY_RUNS_H_
