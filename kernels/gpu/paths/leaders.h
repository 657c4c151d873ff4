// What every path finds: marks on the leaders, which are the first keys of
// their groups, and a way from each other key to its leader.

#ifndef KERNELS_GPU_PATHS_LEADERS_H_
#define KERNELS_GPU_PATHS_LEADERS_H_

#include <cstdint>

#include "kernels/gpu/marks.h"

namespace tf_unique::gpu {

// A key's link is its leader, or the slot of a table that holds the leader. The
// links of marked keys mean nothing. With no links, groups are runs.
struct Links {
  uint32_t* of_key = nullptr;
  const uint32_t* slots = nullptr;
  uint32_t position_mask = UINT32_MAX;

  TFU_HOST_DEVICE uint32_t Leader(int64_t key) const {
    return slots == nullptr ? of_key[key] : slots[of_key[key]] & position_mask;
  }
};

struct Leaders {
  MarkArray marks;
  Links links;
  Buffer<uint32_t> slots;  // What `links.slots` points to.
};

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_PATHS_LEADERS_H_
