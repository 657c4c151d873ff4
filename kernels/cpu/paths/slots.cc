#include "kernels/cpu/paths/slots.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/cpu/paths/slot_hash.h"
#include "kernels/cpu/runtime/bits.h"
#include "kernels/cpu/runtime/read_ahead.h"
#include "kernels/cpu/runtime/vectorize.h"

#if defined(__x86_64__)
#include "kernels/cpu/paths/slots_x86.h"
#define TFU_HAS_VECTOR_SLOTS
#elif defined(__aarch64__)
#include "kernels/cpu/paths/slots_neon.h"
#define TFU_HAS_VECTOR_SLOTS
#endif

namespace tf_unique::cpu {
namespace {

// `held` is the word in the first slot that each word probes.
void ListUnsettled(const Tuning& tuning, const uint64_t* words,
                   const uint64_t* held, const int32_t* idx, int count,
                   Leave leave, Unsettled& unsettled) {
  int done = unsettled.count = 0;
#ifdef TFU_HAS_VECTOR_SLOTS
  done = ListWithVectors(tuning, words, held, idx, count, leave, unsettled);
#endif
  const bool empties_stay = leave == Leave::kCollisionsAndEmpties;
  unsettled.count = Vectorized(tuning, [=, &unsettled] {
    int32_t* next = unsettled.which + unsettled.count;
    ForEachWhere(
        count - done,
        [=, idx = idx + done, held = held + done,
         words = words + done](int64_t i) {
          const bool is_empty = idx[i] < 0;
          return ((held[i] != words[i]) & !is_empty) |
                 (is_empty & empties_stay);
        },
        [&](int64_t i) { *next++ = done + i; });
    return next - unsettled.which;
  });
}

// Calls `probe(i)` for each open word, again and again while it returns true.
template <typename Probe>
void InRounds(Unsettled& open, Probe probe) {
  for (int64_t count = open.count, left; count > 0; count = left) {
    left = 0;
    for (int64_t step = 0; step < count; ++step) {
      const int32_t i = open.which[left] = open.which[step];
      left += probe(i);
    }
  }
}

}  // namespace

void HashToSlots(const Tuning& tuning, const WordHash& hash, int bits,
                 const uint64_t* words, int64_t count, uint32_t* hashes) {
  const Factors factors(hash, bits);
  int64_t i = 0;
#ifdef TFU_HAS_VECTOR_SLOTS
  i = HashWithVectors(tuning, factors, words, count, hashes);
#endif
  for (; i < count; ++i) hashes[i] = factors.Hash(words[i]);
}

void Slots::Hash(const uint64_t* block, int count, uint32_t* places) const {
  HashToSlots(*tuning, hash, BitWidth(last_slot), block, count, places);
}

// The first loop of each function below does little but load, so that many
// cache misses overlap.

void Slots::Look(const uint64_t* block, int count, const uint32_t* places,
                 int32_t* idx, Leave leave, Unsettled& open) const {
  alignas(64) uint64_t held[kBlockKeys];
  ForEachReadingAhead(block, count,
                      [=, &held, ids = ids, words = words](int64_t i) {
                        held[i] = words[idx[i] = ids[places[i]]];
                      });
  ListUnsettled(*tuning, block, held, idx, count, leave, open);
}

void Slots::Find(const uint64_t* block, int count, uint32_t* places,
                 int32_t* idx) const {
  Unsettled open;
  Look(block, count, places, idx, Leave::kCollisions, open);
  InRounds(open, [=, *this](int64_t i) {
    const int32_t id = idx[i] = ids[places[i] = (places[i] + 1) & last_slot];
    return (id != kAbsent) & (words[id] != block[i]);
  });
}

void Slots::Claim(int32_t first_id, int count, uint32_t* places,
                  int32_t* idx) const {
  const uint64_t* block = words + first_id;
  // kAbsent is the largest unsigned number, and an earlier word has a lower id.
  const auto claim = [=, ids = ids](int64_t i, uint32_t slot) {
    return idx[i] = ids[slot] = std::min<uint32_t>(ids[slot], first_id + i);
  };
  alignas(64) uint64_t held[kBlockKeys];
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) held[i] = words[claim(i, places[i])];
  Unsettled open;
  ListUnsettled(*tuning, block, held, idx, count, Leave::kCollisions, open);
  InRounds(open, [=, *this](int64_t i) {
    const uint32_t slot = places[i] = (places[i] + 1) & last_slot;
    // Now a later word may have come first.
    const int32_t id = ids[slot] + (ids[slot] >> 31 & (first_id + i + 1));
    return words[idx[i] = ids[slot] = id] != block[i];
  });
}

void Slots::Enter(int32_t first_id, int count, uint32_t* places) const {
  for (int i = 0; i < count; ++i) PrefetchFar(ids + places[i]);
  Unsettled open;
  open.count = count;
  std::iota(open.which, open.which + count, 0);
  InRounds(open, [=, *this](int64_t i) {
    const uint32_t slot = std::exchange(places[i], (places[i] + 1) & last_slot);
    const int32_t held = ids[slot];
    ids[slot] = held + (held >> 31 & (first_id + i + 1));
    return held != kAbsent;
  });
}

// Atomics do not overlap their cache misses, so prefetch. Stay only a few words
// ahead, as the processor drops most of a long burst of prefetches.
void Slots::EnterAtomically(int32_t first_id, int count,
                            const uint32_t* places) const {
  constexpr int kAhead = 24;
  for (int i = -kAhead; i < count; ++i) {
    if (i + kAhead < count) __builtin_prefetch(ids + places[i + kAhead], 1);
    if (i < 0) continue;
    for (uint32_t slot = places[i];; slot = (slot + 1) & last_slot) {
      int32_t empty = kAbsent;
      if (__atomic_load_n(ids + slot, __ATOMIC_RELAXED) == kAbsent &&
          __atomic_compare_exchange_n(ids + slot, &empty, first_id + i,
                                      /*weak=*/false, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
        break;
      }
    }
  }
}

void Slots::Prefetch(int count, const uint32_t* places) const {
  for (int i = 0; i < count; ++i) PrefetchFar(ids + places[i]);
  for (int i = 0; i < count; ++i) PrefetchFar(words + ids[places[i]]);
}

}  // namespace tf_unique::cpu
