// Unique over records, with all columns in one pass.

#ifndef KERNELS_CPU_RECORDS_UNIQUE_H_
#define KERNELS_CPU_RECORDS_UNIQUE_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/core/segments.h"
#include "kernels/cpu/groups.h"
#include "kernels/cpu/records/records.h"

namespace tf_unique::cpu {

// Groups `count` of the records: those at `positions`, or the first ones if
// that is null. `words` holds what `maker` made of them, and may change. The
// result's positions count through these records alone.
Groups GroupRecords(const Context& context, const Records& records,
                    RecordWords maker, uint64_t* words,
                    const int32_t* positions, int64_t count, int32_t* ids);

struct RecordResults {
  std::vector<void*> y;  // An array for each dense column. Those come first.
  IndexArray indices;
  IndexArray count;  // May be null.
};

// As a Request with its defaults. `allocate` is called once, with the number of
// distinct records.
void UniqueRecords(const Context& context, const Records& records,
                   IndexArray idx, bool* is_repeat,
                   const std::function<RecordResults(int64_t)>& allocate);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RECORDS_UNIQUE_H_
