// Reads a key of any length as a series of words that compare as the key does.

#ifndef KERNELS_CPU_ORDER_WORDS_H_
#define KERNELS_CPU_ORDER_WORDS_H_

#include <algorithm>
#include <cstdint>

#include "kernels/core/codes.h"
#include "kernels/core/keys.h"
#include "kernels/cpu/byte_hash.h"
#include "kernels/cpu/radix_sort.h"

namespace tf_unique::cpu {

// Where a word starts in its key.
struct Depth {
  int64_t part = 0;
  size_t byte = 0;  // Within a string.
};

// A word holds as many whole codes as fit. For a string it holds 7 bytes, and
// then how many are left, up to 8, which puts a prefix before its extensions.
class OrderWords {
 public:
  // An entry's item stands for the key at `positions[item]`.
  OrderWords(const Keys& keys, const int32_t* positions)
      : keys_(keys), positions_(positions) {}

  void Read(Depth depth, Entry* entries, int64_t count) const {
    if (keys_.kind == Kind::kString) return ReadStrings(depth, entries, count);
    const int64_t end =
        std::min(keys_.parts_per_key(), depth.part + parts_per_word());
    WithCodes(keys_, [&](auto codes) {
      const int bits = 8 * keys_.part_bytes % 64;
      for (int64_t i = 0; i < count; ++i) {
        uint64_t word = 0;
        for (int64_t part = depth.part; part < end; ++part) {
          word = word << bits |
                 codes[keys_.Offset(positions_[entries[i].item], part)];
        }
        entries[i].word = word;
      }
    });
  }

  // Where keys go on that all have `word` at `depth`.
  Depth After(Depth depth, uint64_t word) const {
    if (keys_.kind != Kind::kString) return {depth.part + parts_per_word()};
    if ((word & 0xFF) <= kWordStringBytes) return {depth.part + 1};
    return {depth.part, depth.byte + kWordStringBytes};
  }

  // How many bytes from `depth` on the entries' keys share with that of `item`.
  // It is 0 for numbers, and may be too few.
  size_t SharedBytes(Depth depth, int32_t item, const Entry* entries,
                     int64_t count) const {
    // Looking further could read the same bytes again at every depth.
    constexpr size_t kMostBytes = 256;
    if (keys_.kind != Kind::kString) return 0;
    std::string_view shared = Rest(depth, item).substr(0, kMostBytes);
    for (int64_t i = 0; i < count && shared.size() > kWordStringBytes; ++i) {
      const std::string_view rest = Rest(depth, entries[i].item);
      if (rest.substr(0, shared.size()) == shared) continue;
      const auto end =
          std::mismatch(shared.begin(), shared.end(), rest.begin(), rest.end());
      shared = shared.substr(0, end.first - shared.begin());
    }
    return shared.size() > kWordStringBytes ? shared.size() : 0;
  }

  bool IsEnd(Depth depth) const { return depth.part >= keys_.parts_per_key(); }

  bool is_single_word() const {
    return keys_.kind != Kind::kString && IsEnd(After({}, 0));
  }

 private:
  int parts_per_word() const { return 8 / keys_.part_bytes; }

  std::string_view Rest(Depth depth, int32_t item) const {
    return keys_.String(keys_.Offset(positions_[item], depth.part))
        .substr(depth.byte);
  }

  void ReadStrings(Depth depth, Entry* entries, int64_t count) const {
    for (int64_t i = 0; i < count; ++i) {
      const std::string_view rest = Rest(depth, entries[i].item);
      const size_t left = rest.size();
      const uint64_t bytes =
          LoadShort(rest.data(), std::min(left, kWordStringBytes));
      entries[i].word =
          __builtin_bswap64(bytes) | std::min(left, kWordStringBytes + 1);
    }
  }

  const Keys& keys_;
  const int32_t* positions_;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_ORDER_WORDS_H_
