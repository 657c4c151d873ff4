// Whole keys as one thread sees them, together with their rows.

#ifndef KERNELS_GPU_WORDS_KEY_VIEW_H_
#define KERNELS_GPU_WORDS_KEY_VIEW_H_

#include <cstdint>

#include "kernels/core/codes.h"
#include "kernels/gpu/words/chunks.h"
#include "kernels/gpu/words/rows.h"

namespace tf_unique::gpu {

// The row acts as the first part of each key.
struct KeyView {
  Keys keys;
  Chunks chunks;
  RowNumbers rows;

  // Part by part, which suits narrow keys and rare calls. A key with a distinct
  // NaN differs from itself.
  TFU_HOST_DEVICE bool Differ(int64_t a, int64_t b) const {
    if (a != b && rows.Of(a) != rows.Of(b)) return true;
    return WithCodes(keys, [&](auto codes) {
      TFU_NO_UNROLL for (int64_t part = 0; part < keys.parts_per_key();
                         ++part) {
        if (PartsDiffer(codes, keys.Offset(a, part), keys.Offset(b, part),
                        keys.equal_nan)) {
          return true;
        }
      }
      return false;
    });
  }

  // Negative if `a` is the smaller in one chunk, positive if it is the greater,
  // and 0 for a tie.
  TFU_HOST_DEVICE int Compare(int64_t a, int64_t b, int64_t chunk) const {
    const Chunk left = chunks.Read(keys, a, chunk);
    const Chunk right = chunks.Read(keys, b, chunk);
    if (left.front != right.front) return left.front < right.front ? -1 : 1;
    return (left.back > right.back) - (left.back < right.back);
  }
};

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_WORDS_KEY_VIEW_H_
