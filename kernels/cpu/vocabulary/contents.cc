#include "kernels/cpu/vocabulary/contents.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "kernels/cpu/runtime/read_ahead.h"

namespace tf_unique::cpu {
namespace {

// Adds a batch to the counts. Only the constructor can fail.
//
// Early ids are the likeliest to be hot, so on many threads each has its own
// counts of those. The others are added atomically.
class Tally {
 public:
  Tally(const Context& context, int64_t keys, int64_t ids)
      : context_(keys < context.tuning.min_shared_tally_keys ? context.Serial()
                                                             : context),
        keys_(keys),
        is_cached_(ids <= context.tuning.max_table_words),
        workers_(WorkersFor(context_, tasks())),
        hot_(std::min({ids, keys / workers_, context.tuning.max_hot_counts})),
        own_(context.Allocate<int64_t>(workers_ > 1 ? workers_ * stride()
                                                    : 0)) {}

  // Leaves out the first occurrences.
  void AddRepeats(const int64_t* weights, const int64_t* idx,
                  const bool* is_first, int64_t* counts) const {
    if (weights == nullptr) {
      return Add([=](int64_t i) -> int64_t { return !is_first[i]; }, idx,
                 counts);
    }
    Add([=](int64_t i) { return weights[i] & -int64_t{!is_first[i]}; }, idx,
        counts);
  }

 private:
  template <typename WeightOf>
  void Add(WeightOf weight_of, const int64_t* idx, int64_t* counts) const {
    if (workers_ == 1) return AddAlone(weight_of, idx, counts);
    Fill(context_, own_.data(), workers_ * stride(), int64_t{0});
    const int64_t piece = context_.tuning.task_keys;
    ForEachTask(context_, tasks(), [&](int64_t task, int worker) {
      const int64_t end = std::min(keys_, (task + 1) * piece);
      for (int64_t start = task * piece; start < end; start += kBlockKeys) {
        AddBlock(weight_of, idx, start, std::min(end, start + kBlockKeys),
                 &own_[worker * stride()], counts);
      }
    });
    ForEachIndex(context_, hot_, [=](int64_t id) {
      for (int w = 0; w < workers_; ++w) counts[id] += own_[w * stride() + id];
    });
  }

  // Cold keys increment these dummy counts in turn, which avoids a branch and a
  // dependency chain. They fill a cache line.
  static constexpr int64_t kSpare = 8;

  int64_t tasks() const { return DivideUp(keys_, context_.tuning.task_keys); }
  int64_t stride() const { return hot_ + 2 * kSpare; }

  template <typename WeightOf>
  void AddAlone(WeightOf weight_of, const int64_t* idx, int64_t* counts) const {
    for (int64_t start = 0; start < keys_; start += kBlockKeys) {
      const int64_t end = std::min(keys_, start + kBlockKeys);
      for (int64_t i = start; !is_cached_ && i < end; ++i) {
        PrefetchFar(counts + std::max<int64_t>(idx[i], 0));
      }
#pragma GCC unroll 4
      for (int64_t i = start; i < end; ++i) {
        if (idx[i] >= 0) counts[idx[i]] += weight_of(i);
      }
    }
  }

  template <typename WeightOf>
  void AddBlock(WeightOf weight_of, const int64_t* idx, int64_t start,
                int64_t end, int64_t* own, int64_t* counts) const {
    int32_t cold[kBlockKeys];
    int cold_count = 0;
    const uint64_t hot = hot_;
    for (int64_t i = start; i < end; ++i) {
      const bool is_hot = static_cast<uint64_t>(idx[i]) < hot;
      const int64_t weight = weight_of(i);
      own[std::min<uint64_t>(idx[i], hot + (i & (kSpare - 1)))] +=
          weight & -int64_t{is_hot};
      cold[cold_count] = i;
      cold_count += !is_hot & (idx[i] >= 0) & (weight != 0);
    }
    for (int j = 0; j < cold_count; ++j) {
      const int soon = std::min(j + 2 * kLookAhead, cold_count - 1);
      __builtin_prefetch(counts + idx[cold[soon]], 1);
      // A late key may be hot too, as padding is. Its runs count at once.
      const int64_t id = idx[cold[j]];
      int64_t total = weight_of(cold[j]);
      while (j + 1 < cold_count && idx[cold[j + 1]] == id) {
        total += weight_of(cold[++j]);
      }
      __atomic_fetch_add(counts + id, total, __ATOMIC_RELAXED);
    }
  }

  const Context context_;
  const int64_t keys_;
  const bool is_cached_;
  const int workers_;
  const int64_t hot_;
  const Buffer<int64_t> own_;
};

}  // namespace

void Contents::Reserve(const Context& context, int64_t wanted) {
  table_.Reserve(context, wanted);
  counts_.Reserve(lasting_.On(context), table_.size(), wanted);
}

// Returns the next `total_`. Throws for a negative weight, or for an overflow.
int64_t Contents::TotalAfter(const Context& context, int64_t count,
                             const int64_t* weights, const int64_t* idx,
                             int64_t new_size) const {
  __uint128_t total = total_;
  if (weights == nullptr) total += count;
  for (int64_t i = 0; weights != nullptr && i < count; ++i) {
    if (weights[i] < 0) {
      throw std::invalid_argument("counts must not be negative, but holds " +
                                  std::to_string(weights[i]));
    }
    total += weights[i];
  }
  if (total <= INT64_MAX) return total;
  // Only a trial can tell whether one count overflows.
  const auto trial = context.Allocate<int64_t>(new_size);
  std::fill(std::copy_n(counts(), table_.size(), trial.data()),
            trial.data() + new_size, 0);
  for (int64_t i = 0; i < count; ++i) {
    if (idx[i] >= 0 &&
        __builtin_add_overflow(trial[idx[i]], weights ? weights[i] : 1,
                               &trial[idx[i]])) {
      throw std::invalid_argument(
          "counts must leave each key's count below 2^63, but would not");
    }
  }
  return new_size == 0
             ? 0
             : *std::max_element(trial.data(), trial.data() + new_size);
}

void Contents::Add(const Context& context, const Records& batch,
                   const int64_t* weights, int64_t* idx, bool* is_first) {
  const int64_t count = batch[0].count, held = table_.size();
  AdviseHugePages(idx, count * sizeof(int64_t));
  const KeyTable::NewKeys fresh = table_.FindNew(context, batch, nullptr, idx);
  const int64_t added = fresh.groups.count;
  const int64_t total = TotalAfter(context, count, weights, idx, held + added);
  const Tally tally(context, count, held + added);
  Reserve(context, held + added);
  table_.Append(context, batch, fresh);

  // Nothing fails from here on.
  total_ = total;
  int64_t* counts = counts_.data();
  Fill(context, is_first, count, false);
  ForEachIndex(context, added,
               [=, first = fresh.groups.first.data()](int64_t i) {
                 is_first[first[i]] = true;
                 counts[held + i] = weights ? weights[first[i]] : 1;
               });
  if (added < count) tally.AddRepeats(weights, idx, is_first, counts);
}

}  // namespace tf_unique::cpu
