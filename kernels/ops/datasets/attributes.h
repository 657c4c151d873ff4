// The attributes of DropDuplicatesDataset, which dataset.cc defines.

#ifndef KERNELS_OPS_DATASETS_ATTRIBUTES_H_
#define KERNELS_OPS_DATASETS_ATTRIBUTES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tensorflow/core/framework/partial_tensor_shape.h"
#include "tensorflow/core/framework/types.h"

namespace tf_unique::ops {

// The input's elements have the components of the output's, and may have more
// at the end.
struct DatasetAttributes {
  // Calls `visit(name, field)` for each field but the output's types and
  // shapes, which tf.data writes itself.
  template <typename Self, typename Visit>
  static void ForEach(Self& self, const Visit& visit) {
    visit("key_values", self.key_values);
    visit("key_splits", self.key_splits);
    visit("batched", self.batched);
    visit("equal_nan", self.equal_nan);
    visit("dense_keys", self.dense_keys);
    visit("composites", self.composites);
    visit("shard_count", self.shard_count);
    visit("shard_index", self.shard_index);
    visit("digest", self.digest);
  }

  // Column i of the key is the component `key_values[i]`. Where `key_splits[i]`
  // is -1, it has one shape in all records. Otherwise it is a vector, which
  // that component splits into a run for each record.
  std::vector<int64_t> key_values;
  std::vector<int64_t> key_splits;
  bool batched;
  bool equal_nan;
  // The columns whose runs are rows of a dense tensor, and so have one length.
  std::vector<int64_t> dense_keys;

  // From a batch, the rows of repeats are dropped in each dense component, and
  // in these ragged and sparse ones. Other variants pass as they are.
  std::vector<int64_t> composites;

  // Only keys whose hash has this remainder are kept, and remembered.
  int64_t shard_count;
  int64_t shard_index;
  bool digest;  // Whether that hash is remembered in place of the key.

  tensorflow::DataTypeVector output_types;
  std::vector<tensorflow::PartialTensorShape> output_shapes;
};

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_DATASETS_ATTRIBUTES_H_
