// What every path returns: groups whose ids go by first occurrence. That leaves
// one right answer, so no path, seed or thread count can change a result.
//
// A path on one thread hands out ids as it meets new words. One on many threads
// marks the leaders, which are the first keys of their groups, in a bitmap. A
// key's id is then the number of marks before its leader.

#ifndef KERNELS_CPU_GROUPS_H_
#define KERNELS_CPU_GROUPS_H_

#include <algorithm>
#include <cassert>
#include <cstdint>

#include "kernels/core/memory.h"
#include "kernels/cpu/runtime/bits.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

// A path also writes each key's group to an array `idx`, unless that is null.
struct Groups {
  int64_t count = 0;
  Buffer<int32_t> first;  // The position of each group's first key.
};

// One bit for each key, with a running count.
class Marks {
 public:
  static_assert(kCellKeys == kMaskBits);

  // Starts with no marks.
  Marks(const Context& context, int64_t keys);

  // Threads may use these four on different cells.
  void Set(int64_t i) const { cell(i).bits |= Bit(i); }
  void Clear(int64_t i) const { cell(i).bits &= ~Bit(i); }
  void SetCell(int64_t start, uint32_t bits) const { cell(start).bits |= bits; }
  // Adds the marks `is_marked(j)` at `begin + j`. `begin` starts a cell.
  template <typename IsMarked>
  void SetRange(int64_t begin, int64_t count, const IsMarked& is_marked) const {
    assert(begin % kCellKeys == 0 && begin + count <= keys_);
    for (int64_t start = 0; start < count; start += kCellKeys) {
      SetCell(begin + start, MaskWhere(start, count, is_marked));
    }
  }

  void SetAtomically(int64_t i) const {
    __atomic_fetch_or(&cell(i).bits, Bit(i), __ATOMIC_RELAXED);
  }

  bool Has(int64_t i) const { return cell(i).bits & Bit(i); }
  uint32_t CellAt(int64_t start) const { return cell(start).bits; }

  // Calls `visit(i)` for each mark in [begin, end), in order. `begin` starts a
  // cell, and `end` starts one or ends the keys.
  template <typename Visit>
  void ForEach(int64_t begin, int64_t end, const Visit& visit) const {
    assert(begin % kCellKeys == 0 && (end % kCellKeys == 0 || end == keys_));
    constexpr int64_t kListedKeys = 4 * kBlockKeys;
    uint16_t list[kListedKeys + kListSlack];
    for (; begin < end; begin += kListedKeys) {
      uint16_t* last = list;
      for (int i = 0; i < std::min(kListedKeys, end - begin); i += kCellKeys) {
        if (const uint32_t bits = CellAt(begin + i)) {
          last = ListBits(bits, i, last);
        }
      }
      for (const uint16_t* i = list; i < last; ++i) visit(begin + *i);
    }
  }

  // Returns the number of marks. What follows needs this to be called first.
  int64_t Count(const Context& context);

  // The number of marks before position i, which may be the end of the keys.
  int32_t Rank(int64_t i) const {
    return cell(i).before + PopCount(cell(i).bits & (Bit(i) - 1));
  }

  // The groups that start at the marks, after `skipped` entries left unset. One
  // more unset entry follows them.
  Groups ToGroups(const Context& context, int64_t skipped = 0) const;

  // Gives each key the id of the last mark at or before it.
  void NumberRuns(const Context& context, int32_t* idx) const;

 private:
  // Side by side, so that a rank costs one cache miss.
  struct Cell {
    uint32_t bits;
    int32_t before;
  };

  static uint32_t Bit(uint64_t i) { return uint32_t{1} << (i % kCellKeys); }
  Cell& cell(uint64_t i) const {
    assert(i <= static_cast<uint64_t>(keys_));
    return cells_[i / kCellKeys];
  }

  int64_t keys_;
  Buffer<Cell> cells_;
};

// Replaces each key's leader by its id.
Groups NumberLeaders(const Context& context, int64_t keys, int32_t* leaders);

// The groups of neighbouring keys whose first positions are `starts`.
Groups GroupRuns(const Context& context, Marks& starts, int32_t* idx);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_GROUPS_H_
