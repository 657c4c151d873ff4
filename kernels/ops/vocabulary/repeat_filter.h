// Drops the repeats from the elements of one stream, and remembers the rest.

#ifndef KERNELS_OPS_VOCABULARY_REPEAT_FILTER_H_
#define KERNELS_OPS_VOCABULARY_REPEAT_FILTER_H_

#include <cstdint>
#include <vector>

#include "kernels/ops/vocabulary/resource.h"
#include "tensorflow/core/framework/partial_tensor_shape.h"

namespace tf_unique::ops {

// The attributes of DropDuplicatesDataset, which definitions.cc describes.
struct FilterSpec {
  // Checks them against the input's elements, and describes a packed key.
  VocabularySpec KeySpec(
      const tensorflow::DataTypeVector& input_types,
      const std::vector<tensorflow::PartialTensorShape>& input_shapes) const;

  std::vector<int64_t> key_values;
  std::vector<int64_t> key_splits;
  bool batched = false;
  bool equal_nan = false;
  tensorflow::DataTypeVector output_types;
  std::vector<tensorflow::PartialTensorShape> output_shapes;
};

// Adds the keys of `element` to `seen`, and leaves it with the output's
// components of the records that were new. Returns whether there are any. An
// element that is refused adds nothing.
bool DropRepeats(const cpu::Context& cpu, const FilterSpec& spec,
                 VocabularyResource& seen,
                 std::vector<tensorflow::Tensor>& element);

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_VOCABULARY_REPEAT_FILTER_H_
