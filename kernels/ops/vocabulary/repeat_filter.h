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

// For one thread at a time.
class RepeatFilter {
 public:
  // `spec` must outlive it.
  RepeatFilter(const FilterSpec& spec, const VocabularySpec& key_spec);

  VocabularyResource& seen() { return *seen_; }

  // Adds the keys of `element` to `seen()`, and leaves it with the output's
  // components of the records that were new. Returns whether there are any. An
  // element that is refused adds nothing.
  bool DropRepeats(const cpu::Context& cpu,
                   std::vector<tensorflow::Tensor>& element);

 private:
  bool AddBatch(const cpu::Context& cpu, const Columns& keys,
                absl::Span<tensorflow::Tensor> batch);
  bool AddRecord(const cpu::Context& cpu, const Columns& key);

  const FilterSpec& spec_;
  const tensorflow::core::RefCountPtr<VocabularyResource> seen_;
  cpu::Records record_;  // Kept, as making it costs more than a lookup.
};

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_VOCABULARY_REPEAT_FILTER_H_
