// What a vocabulary holds, and the steps of a call. It takes no lock.
//
//   batch     7 9 5 9 4     held: 7 5
//   look up   0 - 1 - -     on all threads, changing nothing
//   group       0   0 1     the absent keys alone, by the usual paths
//   reserve                 all that can fail ends here
//   append    0 2 1 2 3     held: 7 5 9 4

#ifndef KERNELS_CPU_VOCABULARY_CONTENTS_H_
#define KERNELS_CPU_VOCABULARY_CONTENTS_H_

#include <cstdint>

#include "kernels/cpu/groups.h"
#include "kernels/cpu/vocabulary/id_table.h"
#include "kernels/cpu/vocabulary/key_store.h"

namespace tf_unique::cpu {

// The methods are those of vocabulary.h.
class Contents {
 public:
  Contents(const Context& persistent_context, const Records& layout,
           int64_t max_size);

  int64_t size() const { return table_.size(); }
  const int64_t* counts() const { return counts_.data(); }
  bool equal_nan() const { return keys_.records()[0].equal_nan; }

  void CopyColumn(const Context& context, int column, void* to) const;
  void GatherColumn(const Context& context, int column, const int64_t* ids,
                    int64_t count, void* to) const;
  void Reserve(int64_t size);
  void IndexOf(const Context& context, const Records& batch,
               int64_t* idx) const;
  void Add(const Context& context, const Records& batch, const int64_t* weights,
           int64_t* idx, bool* is_first);

 private:
  template <typename Visit>
  void LookUp(const Context& context, const Records& batch,
              const Visit& visit) const;
  int32_t FindOne(const Records& batch, int64_t position, uint64_t word) const;
  void FindBlock(const Records& batch, int64_t start, int count,
                 const uint64_t* words, int32_t* ids) const;
  Groups NumberAbsent(const Context& context, const Records& batch,
                      Marks& absent, const uint64_t* words, int64_t* idx) const;
  void AddOne(const Records& batch, int64_t* idx, bool* is_first);
  void Count(int64_t count, const int64_t* weights, const int64_t* idx);
  int64_t TotalAfter(const Context& context, int64_t count,
                     const int64_t* weights, const int64_t* idx,
                     int64_t new_size) const;

  Context persistent_context_;
  int64_t max_size_;
  RecordWords words_;
  IdTable table_;
  KeyStore keys_;  // Empty if the words are the keys.
  GrowingArray<int64_t> counts_;
  int64_t total_ = 0;  // No count is above it.
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_VOCABULARY_CONTENTS_H_
