// Narrow keys fit one 64-bit word, which then stands for the key exactly.

#ifndef KERNELS_CORE_PACKING_H_
#define KERNELS_CORE_PACKING_H_

#include <cstdint>

#include "kernels/core/keys.h"
#include "kernels/core/portability.h"

namespace tf_unique {

// An inclusive range of codes or words. The default is empty.
struct Range {
  uint64_t low = UINT64_MAX;
  uint64_t high = 0;

  TFU_HOST_DEVICE Range Join(const Range& other) const {
    return {low < other.low ? low : other.low,
            high > other.high ? high : other.high};
  }
  uint64_t span() const { return high - low; }
};

// Every code that the type of `keys` has.
inline Range FullRange(const Keys& keys) {
  return {0, LowBits(keys.kind == Kind::kBool ? 1 : 8 * keys.part_bytes)};
}

// Joins the codes of a key's parts, first part highest, so that words compare
// as their keys do. Three int32 parts in [100, 163] take 18 bits.
class Packing {
 public:
  static constexpr int kMaxParts = 64;

  Packing(const Keys& keys, const Range& codes)
      : base_(codes.low),
        part_bits_(BitWidth(codes.span())),
        parts_(keys.parts_per_key()) {}

  bool fits() const { return parts_ <= kMaxParts && parts_ * part_bits_ <= 64; }
  int word_bits() const { return static_cast<int>(parts_ * part_bits_); }

  // A bound on the words.
  uint64_t max_word() const { return LowBits(word_bits()); }

  // `word` starts as 0. A part of 64 bits is alone, and needs no shift.
  TFU_HOST_DEVICE uint64_t Append(uint64_t word, uint64_t code) const {
    return (word << (part_bits_ & 63)) | (code - base_);
  }

 private:
  uint64_t base_;
  int part_bits_;
  int64_t parts_;
};

}  // namespace tf_unique

#endif  // KERNELS_CORE_PACKING_H_
