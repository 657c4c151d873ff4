// An array that grows only in Reserve(), so that writing to it cannot fail.

#ifndef KERNELS_CPU_KEY_TABLE_GROWING_ARRAY_H_
#define KERNELS_CPU_KEY_TABLE_GROWING_ARRAY_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {

template <typename T>
class GrowingArray {
 public:
  // Makes room for `wanted` elements, and keeps the first `kept`.
  void Reserve(const Context& context, int64_t kept, int64_t wanted) {
    if (wanted <= room_) return;
    // Doubling would leave too much unused.
    const int64_t room = std::max(wanted, room_ + room_ / 2);
    Buffer<T> larger = context.Allocate<T>(room);
    ForEachRange(
        context, std::min(kept, room_),
        [from = data(), to = larger.data()](int64_t begin, int64_t end) {
          std::copy(from + begin, from + end, to + begin);
        });
    elements_ = std::move(larger);
    room_ = room;
  }

  T* data() const { return elements_.data(); }
  T& operator[](int64_t i) const { return elements_[i]; }

 private:
  Buffer<T> elements_;
  int64_t room_ = 0;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_KEY_TABLE_GROWING_ARRAY_H_
