// index_of for records, by a table of the shorter side.

#ifndef KERNELS_CPU_KEY_TABLE_FIND_RECORDS_H_
#define KERNELS_CPU_KEY_TABLE_FIND_RECORDS_H_

#include "kernels/core/segments.h"
#include "kernels/cpu/records/column.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

// Writes the first position in `keys` of each record of `x`, or -1. The two
// have one layout.
void FindRecords(const Context& context, const Records& x, const Records& keys,
                 IndexArray places);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_KEY_TABLE_FIND_RECORDS_H_
