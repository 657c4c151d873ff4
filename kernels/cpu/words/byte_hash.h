// Hashing and packing of byte strings. No load goes past a string's end.

#ifndef KERNELS_CPU_WORDS_BYTE_HASH_H_
#define KERNELS_CPU_WORDS_BYTE_HASH_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "kernels/core/hash.h"

namespace tf_unique::cpu {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

// A word holds this many bytes of a string, and its length.
inline constexpr size_t kWordStringBytes = 7;

template <typename T>
uint64_t Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

// Both ends, as even a short string often spans two cache lines.
inline void Prefetch(std::string_view string) {
  __builtin_prefetch(string.data());
  __builtin_prefetch(string.data() + string.size());
}

// All of it, or until the processor would fetch the rest by itself.
inline void PrefetchAll(std::string_view string) {
  const size_t end = std::min<size_t>(string.size(), 1024);
  for (size_t offset = 0; offset < end; offset += 64) {
    __builtin_prefetch(string.data() + offset);
  }
  __builtin_prefetch(string.data() + string.size());
}

// For an `a` of 8 bytes or more. A call of memcmp would cost more than a short
// comparison does.
inline bool AreEqual(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  if (size > 64) return a.data() == b.data() || a == b;
  const auto at = [&](size_t offset) {
    return Load<uint64_t>(a.data() + offset) ^
           Load<uint64_t>(b.data() + offset);
  };
  uint64_t differences = at(0) | at(size - 8);
  if (size > 16) differences |= at(8) | at(size - 16);
  if (size > 32) differences |= at(16) | at(24) | at(size - 24) | at(size - 32);
  return differences == 0;
}

// Up to 8 bytes, first byte lowest, and zeros above them.
inline uint64_t LoadShort(const char* bytes, size_t size) {
  if (size >= 4) {
    return Load<uint32_t>(bytes) | Load<uint32_t>(bytes + size - 4)
                                       << (8 * (size - 4));
  }
  if (size == 0) return 0;
  return Load<uint8_t>(bytes) |
         Load<uint8_t>(bytes + size / 2) << (8 * (size / 2)) |
         Load<uint8_t>(bytes + size - 1) << (8 * (size - 1));
}

// A folded multiply, as in wyhash. Both factors hold a secret, so that no fixed
// input can make one of them zero.
inline uint64_t MixSixteen(const char* bytes, uint64_t seed, uint64_t state) {
  return FoldedProduct(Load<uint64_t>(bytes) ^ seed,
                       Load<uint64_t>(bytes + 8) ^ state);
}

// Runs of numbers up to this long are encoded and compared many at a time.
inline constexpr int kShortRunBytes = 64;

// As AbsorbBytes(), but it leaves out `size`, which all inputs must share.
inline uint64_t AbsorbShort(uint64_t state, uint64_t seed, const char* bytes,
                            size_t size) {
  if (size <= 8) return Absorb(state, LoadShort(bytes, size));
  const char* end = bytes + size;
  for (; end - bytes > 16; bytes += 16) state = MixSixteen(bytes, seed, state);
  // The last step overlaps the one before.
  return FoldedProduct(Load<uint64_t>(size < 16 ? bytes : end - 16) ^ seed,
                       Load<uint64_t>(end - 8) ^ state);
}

// The hash state after `size` more bytes.
inline uint64_t AbsorbBytes(uint64_t state, uint64_t seed, const char* bytes,
                            size_t size) {
  state = Absorb(state, size);
  if (size <= 64) return AbsorbShort(state, seed, bytes, size);
  const char* end = bytes + size;
  // Four lanes, so that no multiplication waits for the one before.
  uint64_t lanes[4];
  for (uint64_t& lane : lanes) lane = state = state * kSpreader + seed;
  for (; end - bytes > 64; bytes += 64) {
    for (int i = 0; i < 4; ++i)
      lanes[i] = MixSixteen(bytes + 16 * i, seed, lanes[i]);
  }
  state = lanes[0] + lanes[1] + lanes[2] + lanes[3];
  const size_t rest = std::max<size_t>(end - bytes, 16);
  return AbsorbShort(state, seed, end - rest, rest);
}

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_WORDS_BYTE_HASH_H_
