// Shares out work that reads every part of every key.

#ifndef KERNELS_CPU_RUNTIME_KEY_PIECES_H_
#define KERNELS_CPU_RUNTIME_KEY_PIECES_H_

#include <algorithm>
#include <cstdint>

#include "kernels/core/keys.h"
#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {

// Whether the keys are few, and have few parts in each row of the outer axis.
// Then loops go down kThinRows rows at a time, as a loop along a row is too
// short.
inline bool AreThin(const Keys& keys) {
  constexpr int64_t kMaxThinParts = 24;
  return keys.outer > 1 && keys.count * keys.inner <= kMaxThinParts;
}
inline constexpr int64_t kThinRows = 256;

// Calls a vectorized `loop(begin, end)` on pieces of [0, count), where each
// index stands for a whole key. Pieces start at multiples of `alignment`.
template <typename Loop>
void ForEachKeyPiece(const Context& context, const Keys& keys, int64_t count,
                     int64_t alignment, const Loop& loop) {
  // Contiguous numbers go by about this many times faster than lone keys.
  constexpr int64_t kPartsPerKeyOfWork = 8;
  const int64_t work = std::clamp<int64_t>(
      keys.kind == Kind::kString ? 4 * keys.parts_per_key()
                                 : keys.inner / kPartsPerKeyOfWork,
      1, context.tuning.task_keys);
  const int64_t piece = context.tuning.task_keys / work;
  // On an inner axis, pieces stay long so that each read is, but all threads
  // still get one.
  // Threads that split thin rows would fight over each cache line.
  const int64_t share = AreThin(keys) ? count
                        : keys.outer > 1
                            ? std::min(piece, DivideUp(count, context.threads))
                            : piece;
  ForEachPiece(context.For(count * std::max(work, keys.outer)), count,
               DivideUp(std::max<int64_t>(share, 1), alignment) * alignment,
               loop);
}

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RUNTIME_KEY_PIECES_H_
