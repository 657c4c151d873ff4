#include "kernels/cpu/words/string_blocks.h"

#include <algorithm>

#include "kernels/cpu/runtime/read_ahead.h"
#include "kernels/cpu/words/byte_hash.h"

namespace tf_unique::cpu {
namespace {

constexpr size_t kEndBytes = 32;
constexpr int64_t kCachedLeaders = 1 << 11;

uint64_t HashLongString(const StringHash& hash, std::string_view string) {
  const char* bytes = string.data();
  const size_t size = string.size();
  if (size > 2 * kEndBytes && !hash.skips_middle) {
    return AbsorbBytes(kMixer, hash.seed, bytes, size);
  }
  // Each offset has its own secret, so the products are independent.
  uint64_t secret = size;
  const auto at = [&](size_t offset) {
    secret += hash.seed * kSpreader;
    return MixSixteen(bytes + offset, hash.seed, secret);
  };
  uint64_t state = at(0);
  state += at(size - 16);
  if (size <= kEndBytes) return state;
  state += at(16);
  state += at(size - kEndBytes);
  for (int i = 0; i < hash.window_count; ++i) {
    state += at(std::min(hash.windows[i], size - 16));
  }
  return state;
}

}  // namespace

StringBlock::StringBlock(const Keys& keys, const StringHash& given,
                         int64_t start, int count)
    : keys_(keys), end_(start + count), count_(count) {
  keys.strings.view_many(keys.Address(start), count, strings_.data());
  const StringHash hash = given;
  const uint64_t secret = hash.seed * kSpreader;
  const char* object = keys.Address(start);
  const int64_t object_bytes = keys.part_bytes;
  uint64_t all_bits = 0;
  int long_strings = 0;
  for (int i = 0; i < count; ++i, object += object_bytes) {
    ReadAhead(object, count * object_bytes);
    const char* bytes = strings_[i].data();
    const uint64_t size = strings_[i].size();
    uint64_t word;
    if (size <= kWordStringBytes) {
      words_[i] = LoadShort(bytes, size) | size << 56;
      continue;
    } else if (size <= 16) {
      word = FoldedProduct(Load<uint64_t>(bytes) ^ hash.seed,
                           Load<uint64_t>(bytes + size - 8) ^ secret) +
             size;
    } else {
      long_strings += size > kEndBytes;
      word = HashLongString(hash, strings_[i]);
    }
    all_bits |= words_[i] = (word & hash.mask) | kHashedBit;
  }
  all_bits_ = all_bits;
  long_strings_ = long_strings;
}

std::optional<size_t> StringBlock::FindDifference(const int32_t* idx,
                                                  const std::string_view* by_id,
                                                  int64_t ids) const {
  if (!has_hashes()) return std::nullopt;
  // Fetching the next block overlaps with comparing this one.
  const int upcoming = 4 * long_strings_ > count_
                           ? std::min<int64_t>(count_, keys_.count - end_)
                           : 0;
  Views next_block;
  keys_.strings.view_many(keys_.Address(end_), upcoming, next_block.data());
  // Many leaders do not stay in cache, and are fetched beforehand.
  for (int i = 0; ids > kCachedLeaders && i < count_; ++i)
    Prefetch(by_id[std::max(idx[i], 0)]);
  for (int i = 0; i < count_; ++i) {
    const std::string_view string = strings_[i];
    if (i < upcoming) PrefetchAll(next_block[i]);
    if (string.size() <= kWordStringBytes || idx[i] < 0) continue;
    const std::string_view other = by_id[idx[i]];
    if (!AreEqual(string, other)) {
      return std::mismatch(string.begin(), string.end(), other.begin(),
                           other.end())
                 .first -
             string.begin();
    }
  }
  return std::nullopt;
}

int64_t TypicalStringBytes(const Keys& keys) {
  constexpr int64_t kSamples = 8;
  int64_t total = 0;
  for (int64_t i = 0; i < kSamples; ++i) {
    total += keys.String(i * keys.total_parts() / kSamples).size();
  }
  return total / kSamples;
}

}  // namespace tf_unique::cpu
