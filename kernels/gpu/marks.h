// A bit for each key, with a running count. With the leaders marked, a key's id
// is the number of marks before its leader, so no path or thread order can
// change a result.

#ifndef KERNELS_GPU_MARKS_H_
#define KERNELS_GPU_MARKS_H_

#include <cstdint>

#include "kernels/core/memory.h"
#include "kernels/core/portability.h"
#include "kernels/gpu/runtime/atomics.h"

namespace tf_unique::gpu {

// 32 positions. Side by side, so that a rank costs one load.
struct alignas(8) MarkCell {
  uint32_t bits;
  int32_t before;
};

// A view, which steps capture.
struct Marks {
  MarkCell* cells = nullptr;
  int64_t cell_count = 0;  // The last cell is empty, and so counts all marks.

  TFU_HOST_DEVICE bool Has(uint32_t i) const {
    return Peek(&cells[i / 32].bits) & Bit(i);
  }
  TFU_HOST_DEVICE void Set(uint32_t i) const {
    if (!Has(i)) AtomicOr(&cells[i / 32].bits, Bit(i));
  }
  TFU_HOST_DEVICE void Flip(uint32_t i) const {
    AtomicXor(&cells[i / 32].bits, Bit(i));
  }

  // These two need MarkArray::Count(). Rank() is the number of marks before
  // position i, which may be the end of the keys.
  TFU_HOST_DEVICE int32_t Rank(uint32_t i) const {
    const MarkCell cell = cells[i / 32];
    return cell.before + PopCount(cell.bits & (Bit(i) - 1));
  }
  TFU_HOST_DEVICE int32_t* total() const {
    return &cells[cell_count - 1].before;
  }

  TFU_HOST_DEVICE static uint32_t Bit(uint32_t i) { return 1u << i % 32; }
};

// Owns the memory of marks, which start with any values.
class MarkArray {
 public:
  MarkArray() = default;
  MarkArray(Memory& memory, int64_t keys)
      : keys_(keys), cells_(memory, cell_count()) {}

  Marks view() const { return {cells_.data(), cell_count()}; }

  template <typename Backend>
  void Clear(const Backend& backend) const {
    backend.Fill(cells_.data(), 0, cell_count() * sizeof(MarkCell));
  }

  // Overwrites every mark.
  template <typename Backend, typename Test>
  void SetWhere(const Backend& backend, Test test) const {
    MarkCell* cells = cells_.data();
    Ballot(backend, test, [=] TFU_HOST_DEVICE(int64_t i, uint32_t bits) {
      cells[i].bits = bits;
    });
  }

  // `test` may flip other marks meanwhile.
  template <typename Backend, typename Test>
  void FlipWhere(const Backend& backend, Test test) const {
    MarkCell* cells = cells_.data();
    Ballot(backend, test, [=] TFU_HOST_DEVICE(int64_t i, uint32_t bits) {
      if (bits != 0) AtomicXor(&cells[i].bits, bits);
    });
  }

  // Calls `emit(cell, bits)` with the results of `test` for each cell.
  template <typename Backend, typename Test, typename Emit>
  void Ballot(const Backend& backend, Test test, Emit emit) const {
    const int64_t keys = keys_;
    backend.Ballot(
        cell_count(),
        [=] TFU_HOST_DEVICE(int64_t i) { return i < keys && test(i); }, emit);
  }

  template <typename Backend>
  void Count(const Backend& backend) const {
    MarkCell* cells = cells_.data();
    backend.Scan(
        cell_count(),
        [=] TFU_HOST_DEVICE(int64_t i) -> int32_t {
          return i == 0 ? 0 : PopCount(cells[i - 1].bits);
        },
        [] TFU_HOST_DEVICE(int32_t a, int32_t b) { return a + b; },
        [=] TFU_HOST_DEVICE(int64_t i) { return &cells[i].before; });
  }

  // Calls `step(i)` for each mark. A thread takes a whole cell, which suits
  // marks that are rare.
  template <typename Backend, typename Step>
  void ForEach(const Backend& backend, Step step) const {
    const MarkCell* cells = cells_.data();
    backend.ForEach(cell_count(), [=] TFU_HOST_DEVICE(int64_t cell) {
      for (uint32_t bits = cells[cell].bits; bits != 0; bits &= bits - 1) {
        step(32 * cell + PopCount(~bits & (bits - 1)));
      }
    });
  }

 private:
  int64_t cell_count() const { return DivideUp(keys_, 32) + 1; }

  int64_t keys_ = 0;
  Buffer<MarkCell> cells_;
};

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_MARKS_H_
