// Hashing and packing of byte strings. No load goes past a string's end.

#ifndef KERNELS_CPU_WORDS_BYTE_HASH_H_
#define KERNELS_CPU_WORDS_BYTE_HASH_H_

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

// The hash state after `size` more bytes, 16 to a folded multiply as in wyhash.
// Both factors hold a secret, so that no fixed input can make one of them zero.
inline uint64_t AbsorbBytes(uint64_t state, uint64_t seed, const char* bytes,
                            size_t size) {
  state = Absorb(state, size);
  if (size <= 8) return Absorb(state, LoadShort(bytes, size));
  const char* end = bytes + size;
  for (; end - bytes > 16; bytes += 16) {
    state = FoldedProduct(Load<uint64_t>(bytes) ^ seed,
                          Load<uint64_t>(bytes + 8) ^ state);
  }
  // The last step overlaps the one before.
  return FoldedProduct(Load<uint64_t>(size < 16 ? bytes : end - 16) ^ seed,
                       Load<uint64_t>(end - 8) ^ state);
}

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_WORDS_BYTE_HASH_H_
