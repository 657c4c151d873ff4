// Direct lookup and hashing. In both, a slot holds a position, and keys lower
// their slot until it holds their leader. No key value is reserved.
//
//   [ front table, in the L2 cache | large table, with room for every key ]
//
// The first words to arrive, which include the hot ones, settle in the front.
// A slot never changes its key, so equal keys all reach the same one.

#ifndef KERNELS_GPU_TABLE_PATHS_H_
#define KERNELS_GPU_TABLE_PATHS_H_

#include <algorithm>
#include <cstdint>

#include "kernels/gpu/atomics.h"
#include "kernels/gpu/words.h"

namespace tf_unique::gpu {

inline constexpr uint32_t kEmptySlot = UINT32_MAX;

template <typename Backend>
Buffer<uint32_t> EmptySlots(const Backend& backend, int64_t count) {
  Buffer<uint32_t> slots(backend.memory, count);
  backend.Fill(slots.data(), 0xFF, count * sizeof(uint32_t));
  return slots;
}

template <typename Backend>
void FindLeadersByLookup(const Backend& backend, Words words,
                         int32_t* leaders) {
  const Buffer<uint32_t> buffer = EmptySlots(backend, words.max_word + 1);
  uint32_t* slots = buffer.data();
  backend.ForEach(words.count(), [=] TFU_HOST_DEVICE(int64_t i) {
    Lower(&slots[words[i]], i);
  });
  backend.ForEach(words.count(), [=] TFU_HOST_DEVICE(int64_t i) {
    leaders[i] = slots[words[i]];
  });
}

// The slots [begin, begin + size) of an array, probed linearly.
struct Table {
  uint32_t* slots;
  uint32_t begin;
  uint32_t size;

  // Returns the slot of the key at `position`, or kEmptySlot if `probes` slots
  // in a row belong to other keys.
  template <typename IsEqual>
  TFU_HOST_DEVICE uint32_t Insert(uint64_t hash, uint32_t position,
                                  uint32_t probes,
                                  const IsEqual& is_equal) const {
    for (uint32_t i = MultiplyHigh(hash, size); probes > 0; --probes) {
      uint32_t* slot = &slots[begin + i];
      uint32_t held = Peek(slot);
      if (held == kEmptySlot) held = CompareAndSwap(slot, kEmptySlot, position);
      if (held == kEmptySlot) return begin + i;
      if (is_equal(held)) {
        if (position < held) Lower(slot, position);
        return begin + i;
      }
      if (++i == size) i = 0;
    }
    return kEmptySlot;
  }
};

// Writes the leaders of the positions that `is_chosen`, among themselves.
// Positions for which `are_equal` must have equal words.
template <typename Backend, typename IsChosen, typename AreEqual>
void HashPositions(const Backend& backend, Words words, IsChosen is_chosen,
                   AreEqual are_equal, int32_t* leaders) {
  // At most half full, unless slot numbers would then outgrow 32 bits.
  const uint32_t size = std::min<int64_t>(2 * words.count(), int64_t{3} << 30);
  const uint32_t front_size =
      size > backend.tuning.front_slots ? backend.tuning.front_slots : 0;
  const uint32_t front_probes = front_size ? backend.tuning.front_probes : 0;
  const Buffer<uint32_t> buffer = EmptySlots(backend, front_size + size);
  const Table front{buffer.data(), 0, front_size};
  const Table large{buffer.data(), front_size, size};
  const WordHash hash = backend.tuning.hash;
  backend.ForEach(words.count(), [=] TFU_HOST_DEVICE(int64_t i) {
    if (!is_chosen(i)) return;
    const uint64_t hashed = hash(words[i]);
    const auto is_equal = [&](int64_t other) { return are_equal(i, other); };
    uint32_t slot = front.Insert(hashed, i, front_probes, is_equal);
    if (slot == kEmptySlot) slot = large.Insert(hashed, i, size, is_equal);
    leaders[i] = slot;
  });
  backend.ForEach(words.count(), [=] TFU_HOST_DEVICE(int64_t i) {
    if (is_chosen(i)) leaders[i] = large.slots[uint32_t(leaders[i])];
  });
}

template <typename Backend>
void FindLeadersByHashing(const Backend& backend, Words words,
                          int32_t* leaders) {
  HashPositions(
      backend, words, [] TFU_HOST_DEVICE(int64_t) { return true; },
      [=] TFU_HOST_DEVICE(int64_t a, int64_t b) {
        return words[a] == words[b];
      },
      leaders);
}

// Turns the leaders of hashes into the leaders of keys, with no wait for the
// host. If a key differs from its leader, so do all that equal it. Those rare
// keys are grouped again, this time by comparing them in full.
template <typename Backend>
void RepairCollisions(const Backend& backend, KeyView view, const Words& hashes,
                      int32_t* leaders) {
  const Buffer<uint32_t> buffer = CompareKeys(
      backend, view, [=] TFU_HOST_DEVICE(int64_t i) { return leaders[i]; });
  const uint32_t* verdicts = buffer.data();
  HashPositions(
      backend, hashes,
      [=] TFU_HOST_DEVICE(int64_t i) { return verdicts[i] == kDiffers; },
      [=] TFU_HOST_DEVICE(int64_t a, int64_t b) { return !view.Differ(a, b); },
      leaders);
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_TABLE_PATHS_H_
