// Runs of equal neighbours, which need no words.

#ifndef KERNELS_GPU_PATHS_NEIGHBOUR_PATH_H_
#define KERNELS_GPU_PATHS_NEIGHBOUR_PATH_H_

#include <cstdint>

#include "kernels/gpu/paths/leaders.h"
#include "kernels/gpu/words/wide_keys.h"

namespace tf_unique::gpu {

// Marks the first key, and each that differs from the one before it.
template <typename Backend>
MarkArray MarkRuns(const Backend& backend, KeyView view) {
  backend.tuning.paths.Note(Path::kNeighbours);
  if (view.chunks.per_key <= 1 || view.keys.count == 0) {
    MarkArray starts(backend.memory, view.keys.count);
    starts.SetWhere(backend, [=] TFU_HOST_DEVICE(int64_t i) {
      return i == 0 || view.Differ(i, i - 1);
    });
    return starts;
  }
  MarkArray starts = MarkDifferences(
      backend, view,
      [] TFU_HOST_DEVICE(int64_t i) { return i == 0 ? 0 : i - 1; });
  const Marks marks = starts.view();
  backend.ForEach(1, [=] TFU_HOST_DEVICE(int64_t) { marks.Set(0); });
  return starts;
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_PATHS_NEIGHBOUR_PATH_H_
