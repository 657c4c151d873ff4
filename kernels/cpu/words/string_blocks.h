// Hashes strings a block at a time, and checks them while they are in cache.

#ifndef KERNELS_CPU_WORDS_STRING_BLOCKS_H_
#define KERNELS_CPU_WORDS_STRING_BLOCKS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "kernels/core/keys.h"
#include "kernels/cpu/tuning.h"

namespace tf_unique::cpu {

// Set in every hash. A word without it is a short string itself, and is exact.
inline constexpr uint64_t kHashedBit = uint64_t{1} << 63;

// Long strings that differ mostly do so near an end. So a hash may skip their
// middle, all but a few windows, which are put where strings have differed.
struct StringHash {
  static constexpr int kMaxWindows = 3;

  uint64_t seed;
  uint64_t mask = UINT64_MAX;  // Tests keep few bits.
  bool skips_middle = false;
  int window_count = 0;
  size_t windows[kMaxWindows] = {};
};

class StringBlock {
 public:
  // Reads and hashes up to kBlockKeys strings.
  StringBlock(const Keys& keys, const StringHash& hash, int64_t start,
              int count);

  const uint64_t* words() const { return words_; }
  std::string_view operator[](int i) const { return strings_[i]; }
  bool has_hashes() const { return all_bits_ & kHashedBit; }

  // Compares each string with `by_id[idx[i]]`, unless that id is negative. If a
  // pair differs, returns the offset at which it does.
  std::optional<size_t> FindDifference(const int32_t* idx,
                                       const std::string_view* by_id,
                                       int64_t ids) const;

 private:
  // Unlike a plain array, it starts uninitialised.
  union Views {
    Views() {}
    std::string_view* data() { return items; }
    std::string_view operator[](int i) const { return items[i]; }
    std::string_view items[kBlockKeys];
  };

  const Keys& keys_;
  int64_t end_;
  int count_;
  int long_strings_;
  uint64_t all_bits_ = 0;
  uint64_t words_[kBlockKeys];
  Views strings_;
};

// An estimate from a few of them.
int64_t TypicalStringBytes(const Keys& keys);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_WORDS_STRING_BLOCKS_H_
