// Sharding the output of drop_duplicates by position loses records, unless all
// workers read in one order. tf.data and its service add such a step unasked,
// after Python has built the pipeline, so only an iterator can see it.

#ifndef KERNELS_OPS_DATASETS_LATER_SHARDING_H_
#define KERNELS_OPS_DATASETS_LATER_SHARDING_H_

#include "tensorflow/core/framework/dataset.h"

namespace tf_unique::ops {

// Throws if a step after `iterator` shards without the user's consent. With
// `has_shard` the workers hold different records, so it throws for any.
void CheckLaterSharding(const tensorflow::data::IteratorBase& iterator,
                        bool has_shard);

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_DATASETS_LATER_SHARDING_H_
