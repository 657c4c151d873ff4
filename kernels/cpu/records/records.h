// Keys that span several columns: record i is key i of every column. A plain
// key is a record of one column.

#ifndef KERNELS_CPU_RECORDS_RECORDS_H_
#define KERNELS_CPU_RECORDS_RECORDS_H_

#include <cstdint>

#include "kernels/cpu/records/column.h"
#include "kernels/cpu/tuning.h"

namespace tf_unique::cpu {

Records Slice(Records records, int64_t begin, int64_t end);

// The cost of reading one record, in units of one narrow key.
int64_t WorkOf(const Records& records);

// Turns records into words that mean the same in every batch, unlike those of
// words.h. A word is the record itself if that fits, and otherwise a hash.
class RecordWords {
 public:
  // Keeps the bits `mask` of each hash.
  RecordWords(const Tuning& tuning, const Records& layout, uint64_t seed,
              uint64_t mask);

  // Returns up to kBlockKeys words, in `buffer` or where they already lie. A
  // record that equals nothing, for a NaN, gets a hash of its position and of
  // `salt`, so that many of them do not pile up.
  const uint64_t* Read(const Records& records, int64_t start, int count,
                       uint64_t salt, uint64_t* buffer) const;

  // Whether another record may have this word too.
  bool IsHash(uint64_t word) const {
    return (word | forced_hash_bit_) & hashed_bit_;
  }
  // Whether each word is its record, byte for byte.
  bool are_records() const { return way_ == Way::kInPlace; }
  bool has_hashes() const { return hashed_bit_ != 0; }
  // One column of 64-bit integers is added to the hash of the rest. It needs no
  // comparing: equal words and an equal rest imply it. -1 if there is none.
  int implied_column() const { return implied_column_; }

 private:
  enum class Way { kInPlace, kPacked, kOneString, kHashed };

  void Join(const Records& records, int64_t start, int count, uint64_t salt,
            uint64_t* words) const;

  const Tuning* tuning_;
  Way way_;
  int implied_column_ = -1;
  uint64_t hashed_bit_;
  uint64_t forced_hash_bit_ = 0;  // kHashedBit if every word is a hash.
  uint64_t seed_;
  uint64_t mask_;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RECORDS_RECORDS_H_
