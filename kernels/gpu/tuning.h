// Every threshold of the GPU paths. Tests shrink them, so that small inputs
// reach each path. They are estimates, which no GPU has timed.

#ifndef KERNELS_GPU_TUNING_H_
#define KERNELS_GPU_TUNING_H_

#include <cstdint>

#include "kernels/core/hash.h"

namespace tf_unique::gpu {

struct Tuning {
  // Measuring the range costs a pass and a wait for the host. From this many
  // parts on, the sort passes or probes that it may save cost more.
  int64_t min_inspected_parts = 1 << 19;

  // Direct lookup clears one slot for each possible word. It beats hashing up
  // to this many slots a key, or for a table too small to matter.
  int64_t max_direct_slots_per_key = 4;
  int64_t free_direct_slots = 1 << 16;

  // The front table, and the early keys that it points to, stay in the L2
  // cache. A word that finds no room in a few probes goes to the large table.
  int64_t front_slots = 1 << 20;
  int front_probes = 4;

  // Few wide slices are split among more threads, until there are this many.
  int64_t min_slice_threads = 1 << 18;

  // Early groups are the likeliest to be hot, so this many have several
  // counters each, which threads share out.
  int64_t replicated_counts = 1 << 11;
  int count_replicas = 128;

  WordHash hash;

  // Tests keep few bits of the hashes of wide keys.
  uint64_t key_hash_mask = UINT64_MAX;
};

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_TUNING_H_
