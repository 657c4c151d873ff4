// A bitmap of first occurrences, with a running count. A key's id is the number
// of marks before its leader, so no path or thread order can change a result.

#ifndef KERNELS_GPU_MARKS_H_
#define KERNELS_GPU_MARKS_H_

#include <cstdint>

#include "kernels/core/memory.h"
#include "kernels/core/portability.h"

namespace tf_unique::gpu {

// 32 positions. Side by side, so that a rank costs one load.
struct alignas(8) MarkCell {
  uint32_t bits;
  int32_t before;
};

struct Marks {
  const MarkCell* cells;
  const int32_t* total;

  // The number of marks before position i, which may be the end of the keys.
  TFU_HOST_DEVICE int32_t Rank(uint64_t i) const {
    const MarkCell cell = cells[i / 32];
    return cell.before + PopCount(cell.bits & ((uint32_t{1} << i % 32) - 1));
  }
  TFU_HOST_DEVICE bool Has(uint64_t i) const {
    return cells[i / 32].bits >> i % 32 & 1;
  }
};

// `storage` receives the array that the marks lie in.
template <typename Backend, typename IsMarked>
Marks MarkWhere(const Backend& backend, int64_t keys, IsMarked is_marked,
                Buffer<MarkCell>& storage) {
  // The last cell is empty, and so counts all the marks.
  const int64_t count = DivideUp(keys, 32) + 1;
  storage = Buffer<MarkCell>(backend.memory, count);
  MarkCell* cells = storage.data();
  backend.Ballot(
      count,
      [=] TFU_HOST_DEVICE(int64_t i) { return i < keys && is_marked(i); },
      [=] TFU_HOST_DEVICE(int64_t i, uint32_t bits) { cells[i].bits = bits; });
  backend.Scan(
      count,
      [=] TFU_HOST_DEVICE(int64_t i) -> int32_t {
        return i == 0 ? 0 : PopCount(cells[i - 1].bits);
      },
      [] TFU_HOST_DEVICE(int32_t a, int32_t b) { return a + b; },
      [=] TFU_HOST_DEVICE(int64_t i, int32_t sum) { cells[i].before = sum; });
  return {cells, &cells[count - 1].before};
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_MARKS_H_
