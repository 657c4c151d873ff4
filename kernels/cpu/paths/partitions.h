// Radix partitioning, as in a database's hash join. It groups many distinct
// words without a table that outgrows the cache.
//
//            partition 0   partition 1   ...
//   tile 0   [ w w w     | w w         | ... ]
//   tile 1   [ w w       | w w w w     | ... ]
//
// Each tile of the input is sorted stably by hash bits, within one thread's
// cache. Equal words then share a partition, in input order, and one thread
// runs each partition through a small table to find the leaders. No thread ever
// writes to another's memory, and there are no atomics.

#ifndef KERNELS_CPU_PATHS_PARTITIONS_H_
#define KERNELS_CPU_PATHS_PARTITIONS_H_

#include <cstdint>

#include "kernels/cpu/groups.h"
#include "kernels/cpu/runtime/context.h"
#include "kernels/cpu/words/words.h"

namespace tf_unique::cpu {

// Groups the words at the counted marks `chosen`, or all if that is null. Ids
// start at `first_id`, and the earlier entries of the result are left unset.
// `idx` may be null. If not, it must hold WordTable::kAbsent at the marks.
Groups GroupByPartitions(const Context& context, const Words& words,
                         const Marks* chosen, int64_t first_id, int32_t* idx);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_PATHS_PARTITIONS_H_
