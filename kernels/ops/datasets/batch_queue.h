// Makes batches from chosen rows of other batches.
//
//   pushed   [a b . c]  [. . d .]  [e f g .]     a dot is a row that is dropped
//   popped   [a b c d]  [e f g]                  with a batch size of 4

#ifndef KERNELS_OPS_DATASETS_BATCH_QUEUE_H_
#define KERNELS_OPS_DATASETS_BATCH_QUEUE_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "kernels/cpu/runtime/context.h"
#include "kernels/ops/datasets/batch_parts.h"

namespace tf_unique::ops {

using Element = std::vector<tensorflow::Tensor>;

class BatchQueue {
 public:
  struct Batch {
    std::vector<BatchPart> parts;
    int64_t count;              // Of all its rows.
    std::vector<int32_t> rows;  // The chosen ones, ascending.
  };

  // `composites` are the ragged and sparse components. With a `batch_size` of
  // 0, batches only shrink.
  BatchQueue(std::vector<int64_t> composites, int64_t batch_size)
      : composites_(std::move(composites)), batch_size_(batch_size) {}

  // Checks that each component has `count` rows. None is chosen yet.
  Batch Open(const Element& element, int64_t count) const;

  void Push(const cpu::Context& cpu, Batch batch);

  // Returns false if more rows may yet fill the next batch, or if it has none.
  // Rows of another shape end a batch early.
  bool Pop(const cpu::Context& cpu, bool has_ended, Element& element);

  // For a checkpoint: the batches that wait, and the chosen rows of one.
  const std::deque<Batch>& waiting() const { return waiting_; }
  static Element Chosen(const cpu::Context& cpu, const Batch& batch);

  // Those become a batch again, with all of its `count` rows chosen.
  Batch Reopen(const Element& element, int64_t count) const;
  void Replace(std::deque<Batch> waiting);

 private:
  std::vector<int64_t> composites_;
  int64_t batch_size_;
  std::deque<Batch> waiting_;
  int64_t waiting_rows_ = 0;
};

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_DATASETS_BATCH_QUEUE_H_
