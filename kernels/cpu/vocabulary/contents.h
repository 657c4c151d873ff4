// What a vocabulary holds: a table of keys, and their counts. It takes no lock.

#ifndef KERNELS_CPU_VOCABULARY_CONTENTS_H_
#define KERNELS_CPU_VOCABULARY_CONTENTS_H_

#include <cstdint>

#include "kernels/cpu/key_table/key_table.h"

namespace tf_unique::cpu {

// The methods are those of vocabulary.h.
class Contents {
 public:
  Contents(const Context& lasting, const Records& layout, int64_t max_size)
      : lasting_(lasting), table_(lasting, layout, max_size) {}

  const KeyTable& table() const { return table_; }
  const int64_t* counts() const { return counts_.data(); }

  void Reserve(const Context& context, int64_t size);
  void Add(const Context& context, const Records& batch, const int64_t* weights,
           int64_t* idx, bool* is_first);

 private:
  int64_t TotalAfter(const Context& context, int64_t count,
                     const int64_t* weights, const int64_t* idx,
                     int64_t new_size) const;

  Context lasting_;
  KeyTable table_;
  GrowingArray<int64_t> counts_;
  int64_t total_ = 0;  // No count is above it.
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_VOCABULARY_CONTENTS_H_
