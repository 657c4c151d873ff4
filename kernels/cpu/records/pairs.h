// Records that had equal hashes, and wait to be compared in full.

#ifndef KERNELS_CPU_RECORDS_PAIRS_H_
#define KERNELS_CPU_RECORDS_PAIRS_H_

#include <cstdint>

#include "kernels/cpu/records/column.h"
#include "kernels/cpu/tuning.h"

namespace tf_unique::cpu {

class Pairs {
 public:
  // Holds up to kBlockKeys.
  void AddIf(bool is_wanted, int32_t left, int32_t right) {
    lefts_[count_] = left;
    rights_[count_] = right;
    count_ += is_wanted;
  }

  // Skips the column `implied`. See RecordWords::implied_column().
  bool AreAllEqual(const Records& left, const Records& right,
                   int implied) const;

 private:
  bool RunsDiffer(const Column& a, const Column& b) const;
  bool StringsDiffer(const Column& a, const Column& b) const;
  bool NumbersDiffer(const Column& a, const Column& b) const;
  template <typename Visit>
  void ForEachPart(const Column& right, const Visit& visit) const;

  int count_ = 0;
  int32_t lefts_[kBlockKeys];
  int32_t rights_[kBlockKeys];
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RECORDS_PAIRS_H_
