// Distinct records, with ids by first occurrence. It takes no lock.
//
//   batch     7 9 5 9 4     held: 7 5
//   look up   0 - 1 - -     on all threads, changing nothing
//   group       0   0 1     the absent keys alone, by the usual paths
//   reserve                 all that can fail ends here
//   append    0 2 1 2 3     held: 7 5 9 4

#ifndef KERNELS_CPU_KEY_TABLE_KEY_TABLE_H_
#define KERNELS_CPU_KEY_TABLE_KEY_TABLE_H_

#include <cstdint>

#include "kernels/cpu/groups.h"
#include "kernels/cpu/key_table/id_table.h"
#include "kernels/cpu/key_table/key_store.h"
#include "kernels/cpu/key_table/word_filter.h"
#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {

// A call's `context` lends threads and scratch memory.
class KeyTable {
 public:
  // The keys that a batch would add.
  struct NewKeys {
    Groups groups;           // With their positions in the batch.
    Buffer<uint64_t> words;  // By that position.
  };

  // Its keys live in the memory of `lasting`. `max_size` is -1 for none.
  KeyTable(const Context& lasting, const Records& layout, int64_t max_size);

  int64_t size() const { return ids_.size(); }
  bool equal_nan() const { return keys_.records()[0].equal_nan; }

  // The keys by id. Valid until the table changes.
  Records records() const;

  void Reserve(const Context& context, int64_t size);

  // For many lookups in a table that has stopped changing.
  WordFilter MakeFilter(const Context& context) const {
    return {context, ids_.words(), size()};
  }

  // Calls `visit(start, count, words, ids)` on each block of `batch`, from many
  // threads. A key that it does not hold has the id -1.
  template <typename Visit>
  void LookUp(const Context& context, const Records& batch, const Visit& visit,
              const WordFilter* filter = nullptr) const {
    const Tuning& tuning = context.tuning;
    const bool is_slow = words_.has_hashes() || size() > tuning.max_table_words;
    const int64_t work =
        std::max(is_slow ? tuning.slow_lookup_work : 1, WorkOf(batch));
    ForEachBlock(context, batch[0].count, work, [&](int64_t start, int count) {
      uint64_t buffer[kBlockKeys];
      int32_t ids[kBlockKeys];
      const uint64_t* words =
          words_.Read(batch, start, count, /*salt=*/size(), buffer);
      FindBlock(batch, start, count, words, filter, ids);
      visit(start, count, words, ids);
    });
  }

  // Writes to `idx` the id that each key has after Append(), or -1 if there is
  // no room for it. Only keys that are `chosen` may be new, unless that is
  // null. `idx` may be null too.
  NewKeys FindNew(const Context& context, const Records& batch,
                  const bool* chosen, int64_t* idx) const;

  // If it throws, nothing has changed.
  void Append(const Context& context, const Records& batch,
              const NewKeys& fresh);

  // FindNew() and Append() for one key, without their overhead for a batch.
  // Returns the id, or -1.
  int64_t AddOne(const Records& batch);

 private:
  int32_t FindOne(const Records& batch, int64_t position, uint64_t word) const;
  void FindBlock(const Records& batch, int64_t start, int count,
                 const uint64_t* words, const WordFilter* filter,
                 int32_t* ids) const;
  Groups NumberAbsent(const Context& context, const Records& batch,
                      Marks& absent, const uint64_t* words, int64_t* idx) const;
  int64_t RoomFor(int64_t wanted) const;

  Context lasting_;
  int64_t max_size_;
  RecordWords words_;
  IdTable ids_;
  KeyStore keys_;  // Empty if the words are the keys.
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_KEY_TABLE_KEY_TABLE_H_
