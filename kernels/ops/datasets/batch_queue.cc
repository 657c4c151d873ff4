#include "kernels/ops/datasets/batch_queue.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/ops/datasets/batch_parts.h"
#include "kernels/ops/datasets/key_pages.h"
#include "kernels/ops/errors.h"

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

Element ChosenRowsOf(const cpu::Context& cpu, const BatchQueue::Batch& batch) {
  return JoinBatches(cpu, {&batch}, batch.rows.size());
}

std::string Numbered(const std::string& prefix, const char* list, int64_t i) {
  return absl::StrCat(prefix, "::", list, "[", i, "]");
}

}  // namespace

BatchQueue::Batch BatchQueue::Open(const Element& element,
                                   int64_t count) const {
  Batch batch{{}, count};
  bool is_opaque = false;
  for (size_t c = 0; c < element.size(); ++c) {
    const bool is_composite =
        std::count(composites_.begin(), composites_.end(), c);
    batch.parts.push_back(TakeApart(element[c], is_composite, count));
    AppendRowShape(batch.parts.back(), batch.row_shape);
    is_opaque |= batch.parts.back().form == BatchPart::kOpaque;
  }
  if (is_opaque) batch.row_shape.clear();
  return batch;
}

BatchQueue::Batch BatchQueue::OpenWithAllRows(const Element& element,
                                              int64_t count) const {
  Batch batch = Open(element, count);
  batch.rows.resize(count);
  std::iota(batch.rows.begin(), batch.rows.end(), 0);
  return batch;
}

// No batch is larger than a full one, so Pop() splits each at most once.
void BatchQueue::NoteSize(const Batch& batch) {
  int64_t& largest = largest_[batch.row_shape];
  largest = std::max(largest, batch.count);
}

int64_t BatchQueue::FullSize(const Batch& batch) const {
  return batch.row_shape.empty() ? batch.rows.size()
                                 : largest_.at(batch.row_shape);
}

void BatchQueue::Push(const cpu::Context& cpu, Batch batch) {
  ++pushed_;
  NoteSize(batch);
  const int64_t chosen = batch.rows.size();
  if (chosen == 0) return;
  Batch& last = waiting_.emplace_back(std::move(batch));
  waiting_rows_ += chosen;
  // A few rows that have to wait must not keep many others in memory.
  constexpr int64_t kMostRowsHeldForOne = 4;
  if (waiting_rows_ < FullSize(last) &&
      chosen * kMostRowsHeldForOne < last.count) {
    last = OpenWithAllRows(ChosenRowsOf(cpu, last), chosen);
  }
}

bool BatchQueue::Pop(const cpu::Context& cpu, bool has_ended,
                     Element& element) {
  if (waiting_.empty()) return false;
  const Batch& front = waiting_.front();
  const int64_t wanted = FullSize(front);
  const bool may_fill =
      waiting_rows_ < wanted && waiting_.back().row_shape == front.row_shape;
  // The first batch waits for the second: a shuffle of batches may have put the
  // one short batch first.
  if (!has_ended && (may_fill || pushed_ < 2)) return false;
  std::vector<const Batch*> batches;
  int64_t count = 0;
  for (const Batch& batch : waiting_) {
    if (count == wanted || batch.row_shape != front.row_shape) break;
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

void BatchQueue::Save(const cpu::Context& cpu, const std::string& prefix,
                      tensorflow::data::IteratorStateWriter& writer) const {
  int64_t batches = 0, sizes = 0;
  for (const Batch& batch : waiting_) {
    const std::string name = Numbered(prefix, "Waiting", batches++);
    const int64_t rows = batch.rows.size();
    ThrowIfError(writer.WriteScalar(name, "rows", rows));
    int component = 0;
    for (const tensorflow::Tensor& part : ChosenRowsOf(cpu, batch)) {
      ThrowIfError(writer.WriteTensor(name, absl::StrCat(component++), part));
    }
  }
  for (const auto& [row_shape, rows] : largest_) {
    const std::string name = Numbered(prefix, "Size", sizes++);
    ThrowIfError(
        writer.WriteScalar(name, "row_shape", tensorflow::tstring(row_shape)));
    ThrowIfError(writer.WriteScalar(name, "rows", rows));
  }
  ThrowIfError(writer.WriteScalar(prefix, "waiting", batches));
  ThrowIfError(writer.WriteScalar(prefix, "sizes", sizes));
  ThrowIfError(writer.WriteScalar(prefix, "pushed", pushed_));
}

void BatchQueue::Restore(const std::string& prefix, size_t components,
                         tensorflow::data::IteratorStateReader& reader) {
  pushed_ = ReadOr<int64_t>(reader, prefix, "pushed", 0);
  const int64_t sizes = ReadOr<int64_t>(reader, prefix, "sizes", 0);
  for (int64_t i = 0; i < sizes; ++i) {
    const std::string name = Numbered(prefix, "Size", i);
    tensorflow::tstring row_shape;
    ThrowIfError(reader.ReadScalar(name, "row_shape", &row_shape));
    ThrowIfError(reader.ReadScalar(name, "rows", &largest_[row_shape]));
  }
  const int64_t batches = ReadOr<int64_t>(reader, prefix, "waiting", 0);
  for (int64_t i = 0; i < batches; ++i) {
    const std::string name = Numbered(prefix, "Waiting", i);
    int64_t rows;
    ThrowIfError(reader.ReadScalar(name, "rows", &rows));
    Element element(components);
    for (size_t c = 0; c < components; ++c) {
      ThrowIfError(reader.ReadTensor(name, absl::StrCat(c), &element[c]));
    }
    NoteSize(waiting_.emplace_back(OpenWithAllRows(element, rows)));
    waiting_rows_ += rows;
  }
}

}  // namespace tf_unique::ops
