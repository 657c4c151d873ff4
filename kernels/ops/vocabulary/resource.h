// A vocabulary as TensorFlow holds it, and the tensors that it takes.

#ifndef KERNELS_OPS_VOCABULARY_RESOURCE_H_
#define KERNELS_OPS_VOCABULARY_RESOURCE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "kernels/cpu/vocabulary/vocabulary.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/resource_base.h"

namespace tf_unique::ops {

// The attributes of the op that makes a vocabulary.
struct VocabularySpec {
  std::vector<tensorflow::DataType> dtypes;     // Of each column.
  std::vector<tensorflow::TensorShape> shapes;  // Of one key in each column.
  bool equal_nan = false;
  int64_t max_size = -1;

  bool operator==(const VocabularySpec& other) const {
    return dtypes == other.dtypes && shapes == other.shapes &&
           equal_nan == other.equal_nan && max_size == other.max_size;
  }
};

using Columns = absl::InlinedVector<const tensorflow::Tensor*, 4>;

struct Batch {
  // Checks that `counts` has an entry for each key.
  const int64_t* CountsIn(const tensorflow::Tensor& counts) const;

  cpu::Records records;
  tensorflow::TensorShape shape;  // The dimensions before those of a key.
};

struct State {
  std::vector<tensorflow::Tensor> keys;
  tensorflow::Tensor counts;
};

class VocabularyResource : public tensorflow::ResourceBase {
 public:
  explicit VocabularyResource(const VocabularySpec& spec);

  std::string DebugString() const override { return "tf_unique.Vocabulary"; }

  // A graph that makes a copy, for a dataset that is serialized.
  absl::Status AsGraphDef(tensorflow::GraphDefBuilder* builder,
                          tensorflow::Node** handle) const override;

  // Checks the list of columns that is called `name`.
  Batch ReadBatch(const Columns& columns, const char* name) const;

  // Makes the columns for keys in the leading dimensions `shape`.
  cpu::Vocabulary::Copies NewColumns(const tensorflow::TensorShape& shape,
                                     std::vector<tensorflow::Tensor>& to) const;

  State Export(const cpu::Context& cpu, bool with_keys = true) const;
  void Import(const cpu::Context& cpu, const Columns& keys,
              const tensorflow::Tensor& counts, bool equal_nan);

  const VocabularySpec spec;
  cpu::Vocabulary vocabulary;
};

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_VOCABULARY_RESOURCE_H_
