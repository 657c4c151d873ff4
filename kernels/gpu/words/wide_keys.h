// Hashes and compares keys that are too wide for a word.
//
// Several threads, called lanes, may share a key. Neighbouring threads read
// neighbouring memory on any axis: along the key if its parts are contiguous,
// and across keys if they are not.

#ifndef KERNELS_GPU_WORDS_WIDE_KEYS_H_
#define KERNELS_GPU_WORDS_WIDE_KEYS_H_

#include <algorithm>
#include <cstdint>

#include "kernels/core/hash.h"
#include "kernels/gpu/marks.h"
#include "kernels/gpu/tuning.h"
#include "kernels/gpu/words/key_view.h"

namespace tf_unique::gpu {

// Lane j of a key takes the chunks j, j + per_key, and so on.
struct Lanes {
  Lanes(const Tuning& tuning, const KeyView& view) : keys(view.keys.count) {
    constexpr int kSectorBytes = 32;  // Memory moves in these.
    constexpr int64_t kLanesPerCacheLine = 8;
    constexpr int64_t kMaxLanes = 1 << 13;  // They queue to add their hashes.
    are_adjacent = view.keys.inner * view.keys.part_bytes >= kSectorBytes;
    const int64_t wanted = std::max(are_adjacent ? kLanesPerCacheLine : 1,
                                    tuning.min_key_threads / keys);
    per_key = std::clamp<int64_t>(view.chunks.per_key / tuning.min_lane_chunks,
                                  1, std::min(wanted, kMaxLanes));
    if (per_key > 1) tuning.paths.Note(Path::kSharedKeys);
    if (view.chunks.are_aligned) tuning.paths.Note(Path::kAlignedChunks);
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
  const Lanes lanes(backend.tuning, view);
  const uint64_t seed = backend.tuning.hash.Next().seed;
  const uint64_t mask = backend.tuning.key_hash_mask;
  if (lanes.per_key > 1) backend.Fill(words, 0, lanes.keys * sizeof(uint64_t));
  backend.ForEach(lanes.threads(), [=] TFU_HOST_DEVICE(int64_t thread) {
    const int64_t key = lanes.Key(thread), lane = lanes.Lane(thread);
    uint64_t state = Absorb(Absorb(seed, lane), view.rows.Of(key));
    for (int64_t i = lane; i < view.chunks.per_key; i += lanes.per_key) {
      const Chunk chunk = view.chunks.Read(view.keys, key, i);
      state = FoldedProduct(chunk.front ^ seed, chunk.back ^ state);
      // The position keeps keys with distinct NaNs apart.
      if (chunk.has_nan && !view.keys.equal_nan) state = Absorb(state, key);
    }
    state = Absorb(state, seed) & mask;
    if (lanes.per_key > 1) return AtomicAdd(&words[key], state);
    words[key] = state;
  });
}

// Marks each key that differs from the key `other_of(key)`, unless that is
// itself.
template <typename Backend, typename OtherOf>
MarkArray MarkDifferences(const Backend& backend, KeyView view,
                          OtherOf other_of) {
  const Lanes lanes(backend.tuning, view);
  MarkArray differences(backend.memory, lanes.keys);
  differences.Clear(backend);
  const Marks marks = differences.view();
  backend.ForEach(lanes.threads(), [=] TFU_HOST_DEVICE(int64_t thread) {
    const int64_t key = lanes.Key(thread), other = other_of(key);
    if (other == key) return;
    bool differs = view.rows.Of(key) != view.rows.Of(other);
    for (int64_t i = lanes.Lane(thread); !differs && i < view.chunks.per_key;
         i += lanes.per_key) {
      const Chunk a = view.chunks.Read(view.keys, key, i);
      const Chunk b = view.chunks.Read(view.keys, other, i);
      differs = a.front != b.front || a.back != b.back ||
                (a.has_nan && !view.keys.equal_nan);
    }
    if (differs) marks.Set(key);
  });
  return differences;
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_WORDS_WIDE_KEYS_H_
