// The keys that one iterator has seen. For one thread at a time.

#ifndef KERNELS_OPS_DATASETS_SEEN_KEYS_H_
#define KERNELS_OPS_DATASETS_SEEN_KEYS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/cpu/key_table/key_table.h"
#include "kernels/cpu/records/digest.h"
#include "kernels/ops/datasets/attributes.h"
#include "kernels/ops/datasets/batch_queue.h"
#include "kernels/ops/datasets/key_pages.h"

namespace tf_unique::ops {

class SeenKeys {
 public:
  // Checks `attributes`, which must outlive it, against the input's elements.
  SeenKeys(const DatasetAttributes& attributes,
           const tensorflow::DataTypeVector& input_types,
           const std::vector<tensorflow::PartialTensorShape>& input_shapes);

  // Checks the keys of `element`, and returns their number. The next call of
  // either method below adds them, and needs their tensors to be there still.
  int64_t Read(const Element& element);

  // Returns whether the record is new, or those rows of the batch that are.
  bool AddRecord(const cpu::Context& cpu);
  std::vector<int32_t> AddBatch(const cpu::Context& cpu);

  void Save(const cpu::Context& cpu, const std::string& prefix,
            tensorflow::data::IteratorStateWriter& writer) const;
  // If it throws, nothing has changed.
  void Restore(const cpu::Context& cpu, const std::string& prefix,
               tensorflow::data::IteratorStateReader& reader);

 private:
  void ReadDense(size_t column, const tensorflow::Tensor& values);
  void ReadRuns(size_t column, const tensorflow::Tensor& values,
                const tensorflow::Tensor& splits);
  void CheckLengths();
  bool needs_digests() const {
    return attributes_.digest || attributes_.shard_count > 1;
  }
  const cpu::Records& StoredForm(const cpu::Context& cpu, cpu::Digest* digests,
                                 float* nans);
  bool IsInShard(const cpu::Digest& digest) const;
  std::string Settings() const;

  const DatasetAttributes& attributes_;
  std::vector<tensorflow::DataType> dtypes_;
  std::vector<tensorflow::TensorShape>
      shapes_;         // Of one key in each dense column.
  cpu::Records keys_;  // Reused, as building it costs more than a lookup.
  // The row length of each of `dense_keys`: in earlier batches (-1 if there
  // were none), and in this one.
  std::vector<int64_t> lengths_, next_lengths_;
  TableLayout held_;
  std::unique_ptr<cpu::KeyTable> table_;
};

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_DATASETS_SEEN_KEYS_H_
