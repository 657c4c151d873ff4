// Makes full batches from chosen rows of other batches.
//
//   pushed   [a b . c]  [. . d .]  [e f g .]     a dot is a row that is dropped
//   popped   [a b c d]  [e f g]
//
// A batch is full when it is as large as the largest that was pushed with rows
// of its shape.

#ifndef KERNELS_OPS_DATASETS_BATCH_QUEUE_H_
#define KERNELS_OPS_DATASETS_BATCH_QUEUE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "kernels/cpu/runtime/context.h"
#include "kernels/ops/datasets/batch_parts.h"
#include "tensorflow/core/framework/dataset.h"

namespace tf_unique::ops {

using Element = std::vector<tensorflow::Tensor>;

class BatchQueue {
 public:
  struct Batch {
    std::vector<BatchPart> parts;
    int64_t count;              // Of all its rows.
    std::string row_shape;      // Empty if a part is opaque, and cannot join.
    std::vector<int32_t> rows;  // The chosen ones, ascending.
  };

  // `composites` are the ragged and sparse components.
  explicit BatchQueue(std::vector<int64_t> composites)
      : composites_(std::move(composites)) {}

  // Checks that each component has `count` rows. None is chosen yet.
  Batch Open(const Element& element, int64_t count) const;

  void Push(const cpu::Context& cpu, Batch batch);

  // Returns false if more rows may yet fill the next batch, or if it has none.
  // Rows of another shape end a batch early.
  bool Pop(const cpu::Context& cpu, bool has_ended, Element& element);

  void Save(const cpu::Context& cpu, const std::string& prefix,
            tensorflow::data::IteratorStateWriter& writer) const;
  // Fills a new queue, whose elements have so many `components`.
  void Restore(const std::string& prefix, size_t components,
               tensorflow::data::IteratorStateReader& reader);

 private:
  Batch OpenWithAllRows(const Element& element, int64_t count) const;
  void NoteSize(const Batch& batch);
  int64_t FullSize(const Batch& batch) const;

  std::vector<int64_t> composites_;
  std::map<std::string, int64_t> largest_;  // By row shape.
  int64_t pushed_ = 0;
  std::deque<Batch> waiting_;
  int64_t waiting_rows_ = 0;
};

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_DATASETS_BATCH_QUEUE_H_
