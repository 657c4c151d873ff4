#include "kernels/cpu/vocabulary/vocabulary.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "kernels/cpu/vocabulary/contents.h"

namespace tf_unique::cpu {
namespace {

using ReadLock = std::shared_lock<std::shared_mutex>;
using WriteLock = std::unique_lock<std::shared_mutex>;

Records WithEqualNan(Records records, bool equal_nan) {
  for (Keys& column : records) column.equal_nan = equal_nan;
  return records;
}

}  // namespace

Vocabulary::Vocabulary(Memory& memory, const Tuning& tuning, Records layout,
                       int64_t max_size)
    : persistent_context_{memory, tuning},
      layout_(std::move(layout)),
      max_size_(max_size),
      contents_(
          std::make_unique<Contents>(persistent_context_, layout_, max_size)) {}

Vocabulary::~Vocabulary() = default;

// A writer that waits holds `queue_`, or a stream of readers would starve it.
template <typename Lock>
Lock Vocabulary::Take() const {
  const std::lock_guard turn(queue_);
  return Lock(mutex_);
}

int64_t Vocabulary::size() const {
  const auto lock = Take<ReadLock>();
  return contents_->table().size();
}

bool Vocabulary::equal_nan() const {
  const auto lock = Take<ReadLock>();
  return contents_->table().equal_nan();
}

void Vocabulary::Add(const Context& context, Records batch,
                     const int64_t* weights, int64_t* idx, bool* is_first) {
  const auto lock = Take<WriteLock>();
  batch = WithEqualNan(std::move(batch), contents_->table().equal_nan());
  contents_->Add(context, batch, weights, idx, is_first);
}

void Vocabulary::IndexOf(const Context& context, Records batch,
                         int64_t* idx) const {
  const auto lock = Take<ReadLock>();
  batch = WithEqualNan(std::move(batch), contents_->table().equal_nan());
  AdviseHugePages(idx, batch[0].count * sizeof(int64_t));
  contents_->table().LookUp(
      context, batch,
      [=](int64_t start, int count, const uint64_t*, const int32_t* ids) {
        std::copy_n(ids, count, idx + start);
      });
}

void Vocabulary::Gather(const Context& context, const int64_t* ids,
                        int64_t count, const Copies& to) const {
  const auto lock = Take<ReadLock>();
  const int64_t size = contents_->table().size();
  for (int64_t i = 0; i < count; ++i) {
    if (ids[i] < 0 || ids[i] >= size) {
      throw std::invalid_argument("ids must be in [0, " + std::to_string(size) +
                                  "), the ids in the vocabulary, but holds " +
                                  std::to_string(ids[i]));
    }
    if (to.counts != nullptr) to.counts[i] = contents_->counts()[ids[i]];
  }
  const Records held = contents_->table().records();
  for (size_t c = 0; c < to.keys.size(); ++c) {
    CopyKeys(context, held[c], layout_[c], ids, count, to.keys[c]);
  }
}

void Vocabulary::Export(const Context& context,
                        const std::function<Copies(int64_t)>& allocate) const {
  const auto lock = Take<ReadLock>();
  const Copies copies = allocate(contents_->table().size());
  std::copy_n(contents_->counts(), contents_->table().size(), copies.counts);
  const Records held = contents_->table().records();
  for (size_t c = 0; c < copies.keys.size(); ++c) {
    CopyKeys(context, held[c], layout_[c], nullptr, held[c].count,
             copies.keys[c]);
  }
}

void Vocabulary::Import(const Context& context, const Records& keys,
                        const int64_t* counts) {
  const int64_t size = keys[0].count;
  if (max_size_ >= 0 && size > max_size_) {
    throw std::invalid_argument("The stored keys must fit max_size, " +
                                std::to_string(max_size_) + ", but there are " +
                                std::to_string(size));
  }
  auto contents = std::make_unique<Contents>(
      persistent_context_, WithEqualNan(layout_, keys[0].equal_nan), max_size_);
  contents->Reserve(context, size);
  const int64_t batch = std::min(size, context.tuning.import_batch_keys);
  const auto idx = context.Allocate<int64_t>(batch);
  const auto is_first = context.Allocate<bool>(batch);
  for (int64_t start = 0; start < size; start += batch) {
    const int64_t end = std::min(size, start + batch);
    contents->Add(context, Slice(keys, start, end), counts + start, idx.data(),
                  is_first.data());
    if (contents->table().size() < end) {
      throw std::invalid_argument(
          "The stored keys must be distinct, but one of them repeats");
    }
  }
  const auto lock = Take<WriteLock>();
  contents_.swap(contents);
}

}  // namespace tf_unique::cpu
