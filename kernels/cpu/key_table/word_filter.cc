#include "kernels/cpu/key_table/word_filter.h"

#include <algorithm>

#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {
namespace {

// With two bits for each word, at most one absent word in 20 passes.
constexpr int64_t kMostWordsABucket = 8;
constexpr int kTrialWords = 32;

// Up to 28 high bits of a hash choose a bucket, and those below them its bits.
int FirstBit(uint64_t hash) { return hash >> 30 & 63; }
int SecondBit(uint64_t hash) { return hash >> 24 & 63; }

}  // namespace

WordFilter::WordFilter(const Context& context, const uint64_t* words,
                       int64_t count)
    : tuning_(context.tuning),
      shift_(64 - BitWidth(count / kMostWordsABucket | 1)),
      buckets_(context.Allocate<uint64_t>(int64_t{1} << (64 - shift_))) {
  Fill(context, buckets_.data(), int64_t{1} << (64 - shift_), uint64_t{0});
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t hash = words[i] * kMixer;
    buckets_[hash >> shift_] |=
        uint64_t{1} << FirstBit(hash) | uint64_t{1} << SecondBit(hash);
  }
}

bool WordFilter::Sift(const uint64_t* words, int count, Passed& passed) const {
  return Vectorized(
      tuning_, [=, &passed, buckets = buckets_.data(), shift = shift_] {
        int kept = 0;
        const auto sift = [&](int begin, int end) {
          for (int i = begin; i < end; ++i) {
            const uint64_t hash = words[i] * kMixer,
                           bucket = buckets[hash >> shift];
            passed.places[kept] = i;
            kept += bucket >> FirstBit(hash) & bucket >> SecondBit(hash) & 1;
          }
        };
        sift(0, std::min(count, kTrialWords));
        if (2 * kept > kTrialWords) return false;
        sift(kTrialWords, count);
        for (int j = 0; j < kept; ++j)
          passed.words[j] = words[passed.places[j]];
        passed.count = kept;
        return true;
      });
}

}  // namespace tf_unique::cpu
