// A Bloom filter of a table's words. It is a tenth of the table's size, so in a
// join it rejects most absent words with one load from the cache.

#ifndef KERNELS_CPU_KEY_TABLE_WORD_FILTER_H_
#define KERNELS_CPU_KEY_TABLE_WORD_FILTER_H_

#include <cstdint>

#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

class WordFilter {
 public:
  struct Passed {
    int count;
    int32_t places[kBlockKeys];  // In the block.
    uint64_t words[kBlockKeys];
  };

  WordFilter(const Context& context, const uint64_t* words, int64_t count);

  // Lists the words of a block that the table may have. Returns false, with no
  // list, if the first ones show that most would pass.
  bool Sift(const uint64_t* words, int count, Passed& passed) const;

 private:
  const Tuning& tuning_;
  int shift_;
  Buffer<uint64_t> buckets_;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_KEY_TABLE_WORD_FILTER_H_
