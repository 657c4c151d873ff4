// Finds the slots or partitions of many words at once, with vector
// instructions.

#ifndef KERNELS_CPU_PATHS_SLOTS_H_
#define KERNELS_CPU_PATHS_SLOTS_H_

#include <cstdint>

#include "kernels/core/hash.h"
#include "kernels/cpu/tuning.h"

namespace tf_unique::cpu {

// Writes a hash of `bits` bits, from 1 to 32, for each word.
void HashToSlots(const Tuning& tuning, const WordHash& hash, int bits,
                 const uint64_t* words, int64_t count, uint32_t* hashes);

// The words of a block that a probe has not settled, in ascending order.
struct Unsettled {
  int count;
  int32_t which[kBlockKeys + 16];  // With room for the last vector.
};

enum class Leave { kCollisions, kCollisionsAndEmpties };

// A view of a WordTable's arrays, which probes a block of up to kBlockKeys
// words at a time. All of them probe once, then those that collided probe
// again, and so on. So no branch depends on a single word, and none is
// mispredicted.
//
// `places` holds the slot that each word has reached, and `idx` gets its id.
struct Slots {
  static constexpr int32_t kAbsent = -1;

  // Writes the first places.
  void Hash(const uint64_t* block, int count, uint32_t* places) const;

  // Probes once, and lists the words whose entry in `idx` is not final.
  void Look(const uint64_t* block, int count, const uint32_t* places,
            int32_t* idx, Leave leave, Unsettled& open) const;

  // Probes to the end. A word that is not there gets kAbsent.
  void Find(const uint64_t* block, int count, uint32_t* places,
            int32_t* idx) const;

  // Enters the words that have the ids from `first_id` on. One that repeats an
  // earlier word gets that word's id, and takes no slot. Equal words move in
  // step, so the first of them wins.
  void Claim(int32_t first_id, int count, uint32_t* places, int32_t* idx) const;

  // Gives each of those words a slot, even if an equal one has one already.
  void Enter(int32_t first_id, int count, uint32_t* places) const;

  // As Enter(), while other threads enter too. A slot is written only once.
  void EnterAtomically(int32_t first_id, int count,
                       const uint32_t* places) const;

  // For a table beyond the cache: fetches the slots, and then their words.
  void Prefetch(int count, const uint32_t* places) const;

  int32_t* ids;
  uint64_t* words;  // By id, from kAbsent on.
  uint32_t last_slot;
  WordHash hash;
  const Tuning* tuning;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_PATHS_SLOTS_H_
