#include "kernels/cpu/vocabulary/contents.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "kernels/cpu/records/unique.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/runtime/read_ahead.h"

namespace tf_unique::cpu {

Contents::Contents(const Context& persistent_context, const Records& layout,
                   int64_t max_size)
    : persistent_context_(persistent_context),
      max_size_(max_size),
      words_(layout, persistent_context.tuning.hash.seed,
             persistent_context.tuning.first_key_hash_mask),
      table_(persistent_context),
      keys_(persistent_context, layout) {}

void Contents::CopyColumn(const Context& context, int column, void* to) const {
  if (!words_.are_records()) return keys_.CopyColumn(context, column, to);
  AdviseHugePages(to, size() * sizeof(uint64_t));
  ForEachIndex(context, size(), [this, to](int64_t id) {
    static_cast<uint64_t*>(to)[id] = table_.word(id);
  });
}

void Contents::GatherColumn(const Context& context, int column,
                            const int64_t* ids, int64_t count, void* to) const {
  if (!words_.are_records()) {
    return keys_.GatherColumn(context, column, ids, count, to);
  }
  ForEachIndex(context, count, [this, ids, to](int64_t i) {
    static_cast<uint64_t*>(to)[i] = table_.word(ids[i]);
  });
}

void Contents::Reserve(int64_t wanted) {
  table_.Reserve(wanted);
  if (!words_.are_records()) keys_.Reserve(wanted);
  counts_.Reserve(persistent_context_, size(), wanted);
}

// Calls `visit(start, count, words, ids)` on each block of `batch`.
template <typename Visit>
void Contents::LookUp(const Context& context, const Records& batch,
                      const Visit& visit) const {
  const Tuning& tuning = context.tuning;
  const bool is_slow = words_.has_hashes() || size() > tuning.max_table_words;
  ForEachBlock(context, batch[0].count, is_slow ? tuning.slow_lookup_work : 1,
               [&](int64_t start, int count) {
                 uint64_t buffer[kBlockKeys];
                 int32_t ids[kBlockKeys];
                 const uint64_t* words =
                     words_.Read(batch, start, count, /*salt=*/size(), buffer);
                 FindBlock(batch, start, count, words, ids);
                 visit(start, count, words, ids);
               });
}

void Contents::FindBlock(const Records& batch, int64_t start, int count,
                         const uint64_t* words, int32_t* ids) const {
  table_.Find(words, count, ids);
  if (!words_.has_hashes()) return;
  const auto is_unsure = [&](int i) {
    return (ids[i] >= 0) & words_.IsHash(words[i]);
  };
  Pairs pairs;
  ForEachWhere(count, is_unsure,
               [&](int64_t i) { pairs.AddIf(true, start + i, ids[i]); });
  if (pairs.AreAllEqual(batch, keys_.records())) return;
  // Two keys share a hash, which hardly ever happens.
  for (int i = 0; i < count; ++i) {
    if (is_unsure(i)) ids[i] = FindOne(batch, start + i, words[i]);
  }
}

// The table must not be empty.
int32_t Contents::FindOne(const Records& batch, int64_t position,
                          uint64_t word) const {
  return table_.FindAmongEqual(word, [&](int32_t id) {
    if (!words_.IsHash(word)) return true;
    Pairs one;
    one.AddIf(true, position, id);
    return one.AreAllEqual(batch, keys_.records());
  });
}

void Contents::IndexOf(const Context& context, const Records& batch,
                       int64_t* idx) const {
  AdviseHugePages(idx, batch[0].count * sizeof(int64_t));
  LookUp(context, batch,
         [=](int64_t start, int count, const uint64_t*, const int32_t* ids) {
           std::copy_n(ids, count, idx + start);
         });
}

// Gives the absent keys the next ids, while there is room. Returns the groups
// that got one, with their positions in `batch`.
Groups Contents::NumberAbsent(const Context& context, const Records& batch,
                              Marks& absent, const uint64_t* words,
                              int64_t* idx) const {
  if (size() == max_size_ || absent.Count(context) == 0) return {};
  const Groups misses = absent.ToGroups(context);
  const int32_t* positions = misses.first.data();
  const auto ids = context.Allocate<int32_t>(misses.count);
  const auto chosen = context.Allocate<uint64_t>(misses.count);
  ForEachIndex(context, misses.count, [=, to = chosen.data()](int64_t i) {
    to[i] = words[positions[i]];
  });
  Groups groups = GroupRecords(context, batch, words_, chosen.data(), positions,
                               misses.count, ids.data());
  const int64_t most = context.tuning.max_vocabulary_size;
  if (max_size_ >= 0) {
    groups.count = std::min(groups.count, max_size_ - size());
  } else if (size() + groups.count > most) {
    throw std::invalid_argument(
        "A Vocabulary holds at most " + std::to_string(most) +
        " keys, but x would bring it to " +
        std::to_string(size() + groups.count) + ". max_size can limit it.");
  }
  ForEachIndex(
      context, misses.count,
      [=, ids = ids.data(), held = size(), added = groups.count](int64_t i) {
        idx[positions[i]] = ids[i] < added ? held + ids[i] : -1;
      });
  ForEachIndex(context, groups.count,
               [=, first = groups.first.data()](int64_t i) {
                 first[i] = positions[first[i]];
               });
  return groups;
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
  std::fill(std::copy_n(counts(), size(), trial.data()),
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

void Contents::Count(int64_t count, const int64_t* weights,
                     const int64_t* idx) {
  int64_t* counts = counts_.data();
  const bool is_cached = size() <= persistent_context_.tuning.max_table_words;
  for (int64_t start = 0; start < count; start += kBlockKeys) {
    const int64_t end = std::min(count, start + kBlockKeys);
    for (int64_t i = start; !is_cached && i < end; ++i) {
      PrefetchFar(counts + std::max<int64_t>(idx[i], 0));
    }
#pragma GCC unroll 4
    for (int64_t i = start; i < end; ++i) {
      if (idx[i] >= 0) counts[idx[i]] += weights ? weights[i] : 1;
    }
  }
}

// A stream of single records would spend its time on the steps of a batch.
void Contents::AddOne(const Records& batch, int64_t* idx, bool* is_first) {
  uint64_t buffer[kBlockKeys];
  const uint64_t word = *words_.Read(batch, 0, 1, /*salt=*/size(), buffer);
  const int32_t id = size() == 0 ? IdTable::kAbsent : FindOne(batch, 0, word);
  *is_first = id < 0 && size() != max_size_;
  *idx = *is_first ? size() : id;
  if (*is_first) {
    Reserve(size() + 1);
    const int32_t position = 0;
    if (!words_.are_records()) keys_.Append(batch, &position, 1);
    counts_[size()] = 0;
    table_.Append(1, [=](int64_t) { return word; });
  }
  if (*idx >= 0) ++counts_[*idx];
  ++total_;
}

void Contents::Add(const Context& context, const Records& batch,
                   const int64_t* weights, int64_t* idx, bool* is_first) {
  const int64_t count = batch[0].count;
  if (count == 1 && weights == nullptr && total_ < INT64_MAX &&
      size() < persistent_context_.tuning.max_vocabulary_size) {
    return AddOne(batch, idx, is_first);
  }
  AdviseHugePages(idx, count * sizeof(int64_t));
  Marks absent(context, count);
  const auto buffer = context.Allocate<uint64_t>(count);
  uint64_t* absent_words = buffer.data();  // By position.
  LookUp(
      context, batch,
      [=, &absent](int64_t start, int length, const uint64_t* words,
                   const int32_t* ids) {
        int32_t all_bits = 0;
        for (int i = 0; i < length; ++i) all_bits |= idx[start + i] = ids[i];
        std::fill_n(is_first + start, length, false);
        if (all_bits >= 0) return;
        absent.SetRange(start, length, [=](int64_t i) { return ids[i] < 0; });
        absent.ForEach(start, start + length,
                       [=](int64_t i) { absent_words[i] = words[i - start]; });
      });

  const Groups added = NumberAbsent(context, batch, absent, absent_words, idx);
  const int32_t* first = added.first.data();
  const int64_t new_size = size() + added.count;
  const int64_t total = TotalAfter(context, count, weights, idx, new_size);
  Reserve(new_size);
  if (!words_.are_records()) keys_.Append(batch, first, added.count);

  // Nothing fails from here on.
  total_ = total;
  int64_t* counts = counts_.data();
  std::fill(counts + size(), counts + new_size, 0);
  table_.Append(added.count, [=](int64_t i) {
    is_first[first[i]] = true;
    return absent_words[first[i]];
  });
  Count(count, weights, idx);
}

}  // namespace tf_unique::cpu
