// Picks out keys through bit masks. Vector instructions test all keys, and no
// branch depends on a single one.

#ifndef KERNELS_CPU_RUNTIME_BITS_H_
#define KERNELS_CPU_RUNTIME_BITS_H_

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __aarch64__
#include <arm_neon.h>
#endif

namespace tf_unique::cpu {

inline constexpr int kMaskBits = 32;

// Bit j is `test(start + j)`, for up to kMaskBits indices below `end`.
template <typename Test>
uint32_t MaskWhere(int64_t start, int64_t end, const Test& test) {
  const auto mask_of = [&](uint32_t count) {
    uint32_t mask = 0;
    for (uint32_t j = 0; j < count; ++j) {
      mask |= static_cast<uint32_t>(test(start + j)) << j;
    }
    return mask;
  };
  if (end - start < kMaskBits) return mask_of(end - start);
#ifdef __aarch64__
  // NEON cannot gather a bit from each lane, so it shifts bytes and adds them.
  uint8_t passes[kMaskBits];
  for (int j = 0; j < kMaskBits; ++j) passes[j] = test(start + j);
  const int8x16_t places = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};
  uint8x16_t sums = vpaddq_u8(vshlq_u8(vld1q_u8(passes), places),
                              vshlq_u8(vld1q_u8(passes + 16), places));
  sums = vpaddq_u8(sums, sums);
  return vgetq_lane_u32(vreinterpretq_u32_u8(vpaddq_u8(sums, sums)), 0);
#else
  return mask_of(kMaskBits);  // A fixed count vectorizes better.
#endif
}

// Bit j, from 1 up, is whether word `start + j` differs from the one before.
inline uint32_t ChangesAfter(const uint64_t* words, int64_t start,
                             int64_t end) {
  return MaskWhere(start + 1, end,
                   [=](int64_t i) { return words[i] != words[i - 1]; })
         << 1;
}

// Whether `kCount` ids in a row are equal.
template <int kCount>
bool IsRun(const int32_t* ids) {
  int32_t differences = 0;
#pragma GCC unroll 1
  for (int i = 0; i < kCount; ++i) differences |= ids[i] ^ ids[0];
  return differences == 0;
}

// Calls `visit(start + j)` for each bit j, in order.
template <typename Visit>
void ForEachBit(uint64_t mask, int64_t start, const Visit& visit) {
  if (mask == UINT32_MAX) {  // Common among distinct keys, and it vectorizes.
    for (int64_t i = start; i < start + kMaskBits; ++i) visit(i);
    return;
  }
  for (; mask != 0; mask &= mask - 1) visit(start + __builtin_ctzll(mask));
}

// For each byte, the places of its set bits, in order.
struct BitPlaces {
  constexpr BitPlaces() {
    for (int byte = 0; byte < 256; ++byte) {
      for (int bit = 0, count = 0; bit < 8; ++bit) {
        if (byte >> bit & 1) of[byte][count++] = bit;
      }
    }
  }

  alignas(16) uint16_t of[256][8] = {};
};
inline constexpr BitPlaces kBitPlaces;

// ListBits() writes up to so many entries beyond its list.
inline constexpr int kListSlack = 8;

// Appends `start + j` to `list` for each bit j, and returns the new end. Unlike
// ForEachBit(), it has no loop of unpredictable length.
inline uint16_t* ListBits(uint32_t mask, uint16_t start, uint16_t* list) {
  using Eight = uint16_t __attribute__((vector_size(16)));
  for (int byte = 0; byte < 4; ++byte, mask >>= 8, start += 8) {
    Eight places;
    std::memcpy(&places, kBitPlaces.of[mask & 0xFF], sizeof(places));
    places += start;
    std::memcpy(list, &places, sizeof(places));
    list += __builtin_popcount(mask & 0xFF);
  }
  return list;
}

// Calls `visit(i)` for each i in [0, count) that passes `test`, in order.
template <typename Test, typename Visit>
void ForEachWhere(int64_t count, const Test& test, const Visit& visit) {
  for (int64_t start = 0; start < count; start += 2 * kMaskBits) {
    const int64_t middle = std::min(count, start + kMaskBits);
    const uint64_t high = MaskWhere(middle, count, test);
    ForEachBit(MaskWhere(start, count, test) | high << kMaskBits, start, visit);
  }
}

// The first i in [0, count) that passes `test`, or else `count`.
template <typename Test>
int64_t FirstWhere(int64_t count, const Test& test) {
  if (count == 1) return !test(0);
  for (int64_t start = 0; start < count; start += kMaskBits) {
    const uint32_t mask = MaskWhere(start, count, test);
    if (mask != 0) return start + __builtin_ctz(mask);
  }
  return count;
}

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RUNTIME_BITS_H_
