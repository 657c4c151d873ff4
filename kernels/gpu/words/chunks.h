// Reads wide keys 16 bytes at a time, on any axis. Where the layout allows,
// that is one load. Elsewhere it is several, which are all in flight together.

#ifndef KERNELS_GPU_WORDS_CHUNKS_H_
#define KERNELS_GPU_WORDS_CHUNKS_H_

#include <cstdint>

#include "kernels/core/codes.h"

namespace tf_unique::gpu {

// The most that one thread can load or store at once.
struct alignas(16) Bytes16 {
  uint64_t low;
  uint64_t high;
};

// The codes of consecutive parts of a key, first part highest, so that chunks
// compare as their parts do. Zeros pad a key's last chunk.
struct Chunk {
  uint64_t front;
  uint64_t back;
  bool has_nan;
};

struct Chunks {
  Chunks() = default;
  explicit Chunks(const Keys& keys)
      : parts_per_chunk(16 / keys.part_bytes),
        per_key(DivideUp(keys.parts_per_key(), parts_per_chunk)),
        are_aligned((reinterpret_cast<uintptr_t>(keys.data) |
                     keys.inner * keys.part_bytes) %
                        16 ==
                    0) {}

  TFU_HOST_DEVICE Chunk Read(const Keys& keys, int64_t key,
                             int64_t chunk) const {
    return Encode(keys, Load(keys, key, chunk));
  }

  // The chunk's bits as they are.
  TFU_HOST_DEVICE Bytes16 Load(const Keys& keys, int64_t key,
                               int64_t chunk) const {
    const int64_t part = chunk * parts_per_chunk;
    const char* from = static_cast<const char*>(keys.data) +
                       keys.Offset(key, part) * keys.part_bytes;
    if (are_aligned) return *reinterpret_cast<const Bytes16*>(from);
    const int64_t inner =
        keys.outer == 1 || keys.inner == 1 ? 0 : part % keys.inner;
    const int64_t parts_left = keys.parts_per_key() - part;
    const Stride stride{AtMost16(parts_left), AtMost16(keys.inner - inner),
                        AtMost16(keys.inner), (keys.count - 1) * keys.inner};
    return keys.part_bytes == 1   ? Gather<uint8_t>(from, stride)
           : keys.part_bytes == 2 ? Gather<uint16_t>(from, stride)
           : keys.part_bytes == 4 ? Gather<uint32_t>(from, stride)
                                  : Gather<uint64_t>(from, stride);
  }

  TFU_HOST_DEVICE static Chunk Encode(const Keys& keys, Bytes16 bytes) {
    return WithCodes(keys, [&](auto codes) {
      using Bits = typename decltype(codes)::Code;
      constexpr int kHalf = 8 / sizeof(Bits), kBits = 8 * sizeof(Bits);
      Bits bits[2 * kHalf];
      TFU_UNROLL for (int i = 0; i < 2 * kHalf; ++i) {
        bits[i] = (i < kHalf ? bytes.low : bytes.high) >> i % kHalf * kBits;
      }
      Chunk chunk{0, 0, false};
      TFU_UNROLL for (int i = 0; i < 2 * kHalf; ++i) {
        const Bits code = codes.Over(bits)[i];
        uint64_t& half = i < kHalf ? chunk.front : chunk.back;
        half = half << kBits % 64 | code;
        chunk.has_nan |= IsNan<decltype(codes)>(code);
      }
      return chunk;
    });
  }

  int parts_per_chunk = 0;
  int64_t per_key = 0;
  bool are_aligned = false;

 private:
  // A key's parts lie in contiguous runs, with a gap after each.
  struct Stride {
    int parts;
    int first_run;
    int run;
    int64_t gap;
  };

  TFU_HOST_DEVICE static int AtMost16(int64_t parts) {
    return parts < 16 ? static_cast<int>(parts) : 16;
  }

  template <typename Bits>
  TFU_HOST_DEVICE static Bytes16 Gather(const void* from, Stride stride) {
    constexpr int kHalf = 8 / sizeof(Bits), kBits = 8 * sizeof(Bits);
    Bytes16 bytes{0, 0};
    int64_t gaps = 0;
    int run_end = stride.first_run;
    TFU_UNROLL for (int i = 0; i < 2 * kHalf; ++i) {
      if (i == run_end) {
        gaps += stride.gap;
        run_end += stride.run;
      }
      const uint64_t bits =
          i < stride.parts ? static_cast<const Bits*>(from)[gaps + i] : 0;
      (i < kHalf ? bytes.low : bytes.high) |= bits << i % kHalf * kBits;
    }
    return bytes;
  }
};

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_WORDS_CHUNKS_H_
