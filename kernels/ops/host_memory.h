// TensorFlow's CPU pool waits ten seconds for memory before it fails, and
// stalls other ops meanwhile. A request that no wait could help never goes
// there.

#ifndef KERNELS_OPS_HOST_MEMORY_H_
#define KERNELS_OPS_HOST_MEMORY_H_

#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdint>

#include "kernels/ops/errors.h"

namespace tf_unique::ops {

// The least of the machine's memory, with swap, and the process's cap.
inline uint64_t HostMemoryLimit() {
  struct sysinfo machine;
  rlimit cap;
  if (sysinfo(&machine) != 0 || getrlimit(RLIMIT_AS, &cap) != 0) {
    return UINT64_MAX;
  }
  const uint64_t units = machine.totalram + machine.totalswap;
  return std::min<uint64_t>(units * machine.mem_unit, cap.rlim_cur);
}

inline void RequireHostCouldHold(uint64_t elements, uint64_t element_bytes) {
  constexpr uint64_t kFewElements = 1 << 24;  // Not worth the system calls.
  if (elements <= kFewElements) return;
  const uint64_t limit = HostMemoryLimit();
  if (elements <= limit / element_bytes) return;
  throw StatusError{absl::ResourceExhaustedError(
      absl::StrCat("An output of ", elements, " elements needs more than the ",
                   limit, " bytes of memory that this process can have"))};
}

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_HOST_MEMORY_H_
