#include "kernels/ops/datasets/batch_queue.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/ops/datasets/batch_parts.h"

namespace tf_unique::ops {
namespace {

Element JoinBatches(const cpu::Context& cpu,
                    const std::vector<const BatchQueue::Batch*>& batches,
                    int64_t count) {
  const BatchQueue::Batch& front = *batches[0];
  const bool is_whole =
      count == front.count && count == static_cast<int64_t>(front.rows.size());
  Element element;
  for (size_t c = 0; c < front.parts.size(); ++c) {
    std::vector<ChosenRows> sources;
    int64_t left = count;
    for (const BatchQueue::Batch* batch : batches) {
      const auto rows = absl::MakeConstSpan(batch->rows).subspan(0, left);
      sources.push_back({&batch->parts[c], rows});
      left -= rows.size();
    }
    element.push_back(is_whole ? front.parts[c].whole : JoinRows(cpu, sources));
  }
  return element;
}

}  // namespace

BatchQueue::Batch BatchQueue::Open(const Element& element,
                                   int64_t count) const {
  Batch batch{{}, count};
  for (size_t c = 0; c < element.size(); ++c) {
    const bool is_composite =
        std::count(composites_.begin(), composites_.end(), c);
    batch.parts.push_back(TakeApart(element[c], is_composite, count));
  }
  return batch;
}

BatchQueue::Batch BatchQueue::Reopen(const Element& element,
                                     int64_t count) const {
  Batch batch = Open(element, count);
  batch.rows.resize(count);
  std::iota(batch.rows.begin(), batch.rows.end(), 0);
  return batch;
}

Element BatchQueue::Chosen(const cpu::Context& cpu, const Batch& batch) {
  return JoinBatches(cpu, {&batch}, batch.rows.size());
}

void BatchQueue::Push(const cpu::Context& cpu, Batch batch) {
  const int64_t chosen = batch.rows.size();
  if (chosen == 0) return;
  Batch& last = waiting_.emplace_back(std::move(batch));
  waiting_rows_ += chosen;
  // A few rows that have to wait must not keep many others in memory.
  constexpr int64_t kMostRowsHeldForOne = 4;
  if (waiting_rows_ < batch_size_ &&
      chosen * kMostRowsHeldForOne < last.count) {
    last = Reopen(Chosen(cpu, last), chosen);
  }
}

bool BatchQueue::Pop(const cpu::Context& cpu, bool has_ended,
                     Element& element) {
  if (waiting_.empty() || (waiting_rows_ < batch_size_ && !has_ended)) {
    return false;
  }
  const Batch& front = waiting_.front();
  const int64_t wanted = batch_size_ > 0 ? batch_size_ : front.rows.size();
  std::vector<const Batch*> batches;
  int64_t count = 0;
  for (const Batch& batch : waiting_) {
    const bool joins =
        batches.empty() || std::equal(front.parts.begin(), front.parts.end(),
                                      batch.parts.begin(), CanJoin);
    if (count == wanted || !joins) break;
    batches.push_back(&batch);
    count = std::min<int64_t>(wanted, count + batch.rows.size());
  }
  element = JoinBatches(cpu, batches, count);
  waiting_rows_ -= count;
  while (count > 0) {
    std::vector<int32_t>& rows = waiting_.front().rows;
    const int64_t taken = std::min<int64_t>(count, rows.size());
    rows.erase(rows.begin(), rows.begin() + taken);
    if (rows.empty()) waiting_.pop_front();
    count -= taken;
  }
  return true;
}

void BatchQueue::Replace(std::deque<Batch> waiting) {
  waiting_ = std::move(waiting);
  waiting_rows_ = 0;
  for (const Batch& batch : waiting_) waiting_rows_ += batch.rows.size();
}

}  // namespace tf_unique::ops
