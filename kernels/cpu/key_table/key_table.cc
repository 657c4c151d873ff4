#include "kernels/cpu/key_table/key_table.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "kernels/cpu/records/pairs.h"
#include "kernels/cpu/records/unique.h"

namespace tf_unique::cpu {

KeyTable::KeyTable(const Context& lasting, const Records& layout,
                   int64_t max_size)
    : lasting_(lasting.Serial()),
      max_size_(max_size),
      words_(lasting.tuning, layout, lasting.tuning.hash.seed,
             lasting.tuning.first_key_hash_mask),
      ids_(lasting.tuning),
      keys_(layout) {}

Records KeyTable::records() const {
  Records records = keys_.records();
  if (words_.are_records()) {
    records[0].data = ids_.words();
    records[0].count = size();
  }
  return records;
}

void KeyTable::Reserve(const Context& context, int64_t wanted) {
  ids_.Reserve(lasting_.On(context), wanted);
  if (!words_.are_records()) keys_.Reserve(lasting_.On(context), wanted);
}

void KeyTable::FindBlock(const Records& batch, int64_t start, int count,
                         const uint64_t* words, const WordFilter* filter,
                         int32_t* ids) const {
  Pairs pairs;
  const auto is_unsure = [&, maker = words_](int i) {
    return (ids[i] >= 0) & maker.IsHash(words[i]);
  };
  if (WordFilter::Passed passed; filter && filter->Sift(words, count, passed)) {
    int32_t found[kBlockKeys];
    ids_.Find(passed.words, passed.count, found);
    std::fill_n(ids, count, IdTable::kAbsent);
    for (int j = 0; j < passed.count; ++j) {
      const int i = passed.places[j];
      ids[i] = found[j];
      pairs.AddIf(is_unsure(i), start + i, ids[i]);
    }
  } else {
    ids_.Find(words, count, ids);
    for (int i = 0; words_.has_hashes() && i < count; ++i) {
      pairs.AddIf(is_unsure(i), start + i, ids[i]);
    }
  }
  if (pairs.AreAllEqual(batch, keys_.records(), words_.implied_column()))
    return;
  // Two keys share a hash, which hardly ever happens.
  for (int i = 0; i < count; ++i) {
    if (is_unsure(i)) ids[i] = FindOne(batch, start + i, words[i]);
  }
}

// The table must not be empty.
int32_t KeyTable::FindOne(const Records& batch, int64_t position,
                          uint64_t word) const {
  return ids_.FindAmongEqual(word, [&](int32_t id) {
    if (!words_.IsHash(word)) return true;
    Pairs one;
    one.AddIf(true, position, id);
    return one.AreAllEqual(batch, keys_.records(), words_.implied_column());
  });
}

// How many of so many new keys get an id.
int64_t KeyTable::RoomFor(int64_t wanted) const {
  if (max_size_ >= 0) return std::min(wanted, max_size_ - size());
  const int64_t most = lasting_.tuning.max_vocabulary_size;
  if (size() + wanted <= most) return wanted;
  throw std::invalid_argument(
      "A Vocabulary or drop_duplicates holds at most " + std::to_string(most) +
      " keys, but this batch would bring it to " +
      std::to_string(size() + wanted) + ". max_size or shard can limit it.");
}

// Gives the absent keys the next ids, while there is room. Returns the groups
// that got one, with their positions in `batch`.
Groups KeyTable::NumberAbsent(const Context& context, const Records& batch,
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
  groups.count = RoomFor(groups.count);
  ForEachIndex(
      context, idx == nullptr ? 0 : misses.count,
      [=, ids = ids.data(), held = size(), added = groups.count](int64_t i) {
        idx[positions[i]] = ids[i] < added ? held + ids[i] : -1;
      });
  ForEachIndex(context, groups.count,
               [=, first = groups.first.data()](int64_t i) {
                 first[i] = positions[first[i]];
               });
  return groups;
}

KeyTable::NewKeys KeyTable::FindNew(const Context& context,
                                    const Records& batch, const bool* chosen,
                                    int64_t* idx) const {
  Marks absent(context, batch[0].count);
  NewKeys fresh{{}, context.Allocate<uint64_t>(batch[0].count)};
  uint64_t* absent_words = fresh.words.data();
  LookUp(
      context, batch,
      [=, &absent](int64_t start, int length, const uint64_t* words,
                   const int32_t* ids) {
        if (idx != nullptr) std::copy_n(ids, length, idx + start);
        int32_t all_bits = 0;
        for (int i = 0; i < length; ++i) all_bits |= ids[i];
        if (all_bits >= 0) return;
        absent.SetRange(start, length, [=](int64_t i) { return ids[i] < 0; });
        for (int i = 0; chosen != nullptr && i < length; ++i) {
          if (!chosen[start + i]) absent.Clear(start + i);
        }
        absent.ForEach(start, start + length,
                       [=](int64_t i) { absent_words[i] = words[i - start]; });
      });
  fresh.groups = NumberAbsent(context, batch, absent, absent_words, idx);
  return fresh;
}

void KeyTable::Append(const Context& context, const Records& batch,
                      const NewKeys& fresh) {
  const int32_t* first = fresh.groups.first.data();
  const int64_t count = fresh.groups.count;
  Reserve(context, size() + count);
  if (!words_.are_records()) {
    keys_.Append(lasting_.On(context), batch, first, count);
  }
  ids_.Append(context, count, [first, words = fresh.words.data()](int64_t i) {
    return words[first[i]];
  });
}

int64_t KeyTable::AddOne(const Records& batch) {
  uint64_t buffer[kBlockKeys];
  const uint64_t word = *words_.Read(batch, 0, 1, /*salt=*/size(), buffer);
  const int32_t id = size() == 0 ? IdTable::kAbsent : FindOne(batch, 0, word);
  if (id >= 0 || RoomFor(1) == 0) return id;
  Reserve(lasting_, size() + 1);
  const int32_t position = 0;
  if (!words_.are_records()) keys_.Append(lasting_, batch, &position, 1);
  ids_.Append(lasting_, 1, [=](int64_t) { return word; });
  return size() - 1;
}

}  // namespace tf_unique::cpu
