// Every key as one 64-bit word, so that each path is written only once.
//
// Narrow keys are packed, a block at a time, and equal words mean equal keys.
// Strings and wide slices are hashed beforehand (key_hashes.h), and the groups
// of their words are checked afterwards (comparison.h).

#ifndef KERNELS_CPU_WORDS_WORDS_H_
#define KERNELS_CPU_WORDS_WORDS_H_

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <optional>

#include "kernels/core/keys.h"
#include "kernels/core/packing.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

// A view: the keys or the array behind it must outlive it.
class Words {
 public:
  // The words of `keys`, if they are narrow enough to have exact ones.
  static std::optional<Words> Pack(const Context& context, const Keys& keys);

  Words(const uint64_t* array, int64_t count) : array_(array), count_(count) {}

  int64_t count() const { return count_; }

  // Every word w has w - base() <= span(), and those differences are ordered as
  // the keys are, if the words are exact and the keys hold no NaN.
  uint64_t base() const { return base_; }
  uint64_t span() const { return span_; }

  Words Slice(int64_t begin, int64_t end) const {
    Words slice = *this;
    slice.offset_ += begin;
    slice.count_ = end - begin;
    return slice;
  }

  // Returns up to kBlockKeys words, in `buffer` or where they already lie.
  const uint64_t* Read(int64_t begin, int count, uint64_t* buffer) const {
    assert(count <= kBlockKeys && begin >= 0 && begin + count <= count_);
    if (array_ != nullptr) return array_ + offset_ + begin;
    PackBlock(offset_ + begin, count, buffer);
    return buffer;
  }

  // Calls `visit(start, words, count)` on the blocks of [begin, end).
  template <typename Visit>
  void ForEachBlock(int64_t begin, int64_t end, const Visit& visit) const {
    uint64_t buffer[kBlockKeys];
    for (int64_t start = begin; start < end; start += kBlockKeys) {
      const int count = std::min<int64_t>(kBlockKeys, end - start);
      visit(start, Read(start, count, buffer), count);
    }
  }

  uint64_t operator[](int64_t i) const {
    uint64_t word;
    return *Read(i, 1, &word);
  }

 private:
  Words(const Tuning& tuning, const Keys& keys, const Range& codes);

  void PackBlock(int64_t begin, int count, uint64_t* words) const;

  const uint64_t* array_ = nullptr;
  int64_t count_;
  int64_t offset_ = 0;
  uint64_t base_ = 0;
  uint64_t span_ = UINT64_MAX;

  // Used when there is no array.
  const Tuning* tuning_ = nullptr;
  const Keys* keys_ = nullptr;
  Range codes_;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_WORDS_WORDS_H_
