// The processor prefetches an array only while a loop reads it quickly. Work
// that goes block by block would wait for memory at the start of each block.

#ifndef KERNELS_CPU_RUNTIME_READ_AHEAD_H_
#define KERNELS_CPU_RUNTIME_READ_AHEAD_H_

#include <algorithm>
#include <cstdint>

#include "kernels/core/portability.h"
#include "kernels/cpu/tuning.h"

namespace tf_unique::cpu {

inline constexpr int kWordsPerLine = 8;

// Fetches the cache line `bytes` after `data`, which may be beyond its array.
inline void ReadAhead(const void* data, int64_t bytes) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(data) + bytes));
}

// Fetches into the L2 cache, which can wait for more lines at once than L1.
inline void PrefetchFar(const void* data) { __builtin_prefetch(data, 0, 2); }

// Prefetches rows that a loop reads at random, one from each of `arrays`.
class RowPrefetcher {
 public:
  explicit RowPrefetcher(int64_t row_bytes, int arrays = 1)
      : bytes_(std::min(row_bytes, kMostBytes)),
        ahead_(DivideUp(kLinesAhead * kLineBytes,
                        arrays * std::max(bytes_, kLineBytes))) {}

  // How many rows before its use a row should be fetched.
  int64_t ahead() const { return ahead_; }

  // A row need not be aligned, and an empty one may be null.
  void Fetch(const void* row) const {
    if (bytes_ == 0) return;
    const char* start = static_cast<const char*>(row);
    for (int64_t at = 0; at < bytes_; at += kLineBytes) PrefetchFar(start + at);
    PrefetchFar(start + bytes_ - 1);
  }

 private:
  static constexpr int64_t kLineBytes = 64, kLinesAhead = 64;
  // Beyond this, the processor's own prefetcher takes over.
  static constexpr int64_t kMostBytes = 512;

  int64_t bytes_, ahead_;
};

// Calls `step(i)` for each i in [0, count), and meanwhile fetches the block
// that follows `block`.
template <typename Step>
void ForEachReadingAhead(const uint64_t* block, int64_t count,
                         const Step& step) {
  int64_t i = 0;
  for (; i + kWordsPerLine <= count; i += kWordsPerLine) {
    ReadAhead(block + i, kBlockKeys * sizeof(uint64_t));
    for (int j = 0; j < kWordsPerLine; ++j) {
      step(i + j);
      // Packing scattered loads into vectors would only cost time.
      asm volatile("");
    }
  }
  for (; i < count; ++i) step(i);
}

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RUNTIME_READ_AHEAD_H_
