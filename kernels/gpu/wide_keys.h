// Hashes and compares keys that are too wide for a word.
//
// Several threads, called lanes, share a key. Neighbouring threads read
// neighbouring memory on any axis: along the key if its parts are contiguous,
// and across keys if they are not.

#ifndef KERNELS_GPU_WIDE_KEYS_H_
#define KERNELS_GPU_WIDE_KEYS_H_

#include <algorithm>
#include <cstdint>

#include "kernels/core/hash.h"
#include "kernels/gpu/atomics.h"
#include "kernels/gpu/key_view.h"
#include "kernels/gpu/tuning.h"

namespace tf_unique::gpu {

// Lane j of a key takes the parts j, j + per_key, and so on.
struct Lanes {
  Lanes(const Tuning& tuning, const Keys& keys) : keys(keys.count) {
    // Memory moves in sectors, so a shorter run gains nothing from lanes.
    constexpr int kSectorBytes = 32;
    const int64_t sector_parts = kSectorBytes / keys.part_bytes;
    are_adjacent = keys.inner >= sector_parts;
    const int64_t to_fill_device =
        std::min(keys.parts_per_key(), tuning.min_slice_threads / keys.count);
    per_key = std::max(are_adjacent ? sector_parts : 1, to_fill_device);
  }

  int64_t threads() const { return keys * per_key; }
  TFU_HOST_DEVICE int64_t Key(int64_t thread) const {
    return are_adjacent ? thread / per_key : thread % keys;
  }
  TFU_HOST_DEVICE int64_t Lane(int64_t thread) const {
    return are_adjacent ? thread % per_key : thread / keys;
  }

  int64_t keys;
  int64_t per_key;
  bool are_adjacent;
};

// Gives equal keys equal words. A word is the sum of its lanes' hashes, so they
// may finish in any order.
template <typename Backend>
void HashKeys(const Backend& backend, KeyView view, uint64_t* words) {
  const Lanes lanes(backend.tuning, view.keys);
  const WordHash hash = backend.tuning.hash.Next();
  const uint64_t mask = backend.tuning.key_hash_mask;
  if (lanes.per_key > 1) backend.Fill(words, 0, lanes.keys * sizeof(uint64_t));
  backend.ForEach(lanes.threads(), [=] TFU_HOST_DEVICE(int64_t thread) {
    const Keys& keys = view.keys;
    const int64_t key = lanes.Key(thread);
    int64_t part = lanes.Lane(thread);
    uint64_t state = Absorb(Absorb(hash.seed, part), view.RowStart(key));
    WithCodes(keys, [&](auto codes) {
      for (; part < keys.parts_per_key(); part += lanes.per_key) {
        const auto code = codes[keys.Offset(key, part)];
        state = Absorb(state, code);
        // The position keeps keys with distinct NaNs apart.
        if (IsNan<decltype(codes)>(code) && !keys.equal_nan) {
          state = Absorb(state, key);
        }
      }
    });
    state = Absorb(state, hash.seed) & mask;
    if (lanes.per_key > 1) return Add(&words[key], state);
    words[key] = state;
  });
}

inline constexpr uint32_t kDiffers = 0;

// Returns an array with kDiffers for each key that is unequal to another key,
// `other_of(key)`.
template <typename Backend, typename OtherOf>
Buffer<uint32_t> CompareKeys(const Backend& backend, KeyView view,
                             OtherOf other_of) {
  const Lanes lanes(backend.tuning, view.keys);
  Buffer<uint32_t> buffer(backend.memory, lanes.keys);
  uint32_t* verdicts = buffer.data();
  backend.Fill(verdicts, 0xFF, lanes.keys * sizeof(uint32_t));
  backend.ForEach(lanes.threads(), [=] TFU_HOST_DEVICE(int64_t thread) {
    const int64_t key = lanes.Key(thread);
    const int64_t other = other_of(key);
    if (other != key &&
        view.Differ(key, other, lanes.Lane(thread), lanes.per_key)) {
      Lower(&verdicts[key], kDiffers);
    }
  });
  return buffer;
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_WIDE_KEYS_H_
