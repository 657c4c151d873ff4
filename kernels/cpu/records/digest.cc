#include "kernels/cpu/records/digest.h"

#include <cmath>
#include <cstring>

#include "kernels/core/codes.h"
#include "kernels/cpu/records/records.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/words/byte_hash.h"

namespace tf_unique::cpu {
namespace {

void AppendLength(uint64_t length, std::string& to) {
  to.append(reinterpret_cast<const char*>(&length), sizeof length);
}

uint64_t RotateLeft(uint64_t word, int bits) {
  return word << bits | word >> (64 - bits);
}

uint64_t Avalanche(uint64_t word) {
  word = (word ^ word >> 33) * 0xFF51AFD7ED558CCD;
  word = (word ^ word >> 33) * 0xC4CEB9FE1A85EC53;
  return word ^ word >> 33;
}

}  // namespace

bool AppendKey(const Column& column, int64_t key, std::string& to) {
  const std::string_view bytes = column.Bytes(key);
  if (column.kind == Kind::kString) {
    column.ForEachString(bytes, [&](std::string_view text) {
      AppendLength(text.size(), to);
      to += text;
    });
    return false;
  }
  to.resize(to.size() + bytes.size());
  char* next = to.data() + to.size() - bytes.size();
  return WithCodes(column, [=](auto codes) {
    const RunCodes parts(codes, bytes);
    bool has_nan = false;
    for (int64_t i = 0; i < parts.size; ++i) {
      const auto code = parts.at[i];
      std::memcpy(next + i * sizeof code, &code, sizeof code);
      has_nan |= IsNan<decltype(codes)>(code);
    }
    return has_nan;
  });
}

Digest MurmurHash3(std::string_view bytes) {
  constexpr uint64_t kFirst = 0x87C37B91114253D5, kSecond = 0x4CF5AD432745937F;
  const auto low_of = [](const char* block) {
    return RotateLeft(Load<uint64_t>(block) * kFirst, 31) * kSecond;
  };
  const auto high_of = [](const char* block) {
    return RotateLeft(Load<uint64_t>(block + 8) * kSecond, 33) * kFirst;
  };
  const uint64_t size = bytes.size();
  uint64_t low = 0, high = 0;
  for (; bytes.size() >= 16; bytes.remove_prefix(16)) {
    low = (RotateLeft(low ^ low_of(bytes.data()), 27) + high) * 5 + 0x52DCE729;
    high =
        (RotateLeft(high ^ high_of(bytes.data()), 31) + low) * 5 + 0x38495AB5;
  }
  char tail[16] = {};
  bytes.copy(tail, bytes.size());
  low ^= low_of(tail) ^ size;
  high ^= high_of(tail) ^ size;
  low += high;
  high = Avalanche(high + low);
  low = Avalanche(low) + high;
  return {low, high + low};
}

void DigestRecords(const Context& context, const Records& records,
                   Digest* digests, float* nans) {
  constexpr int64_t kWorkOfHashing = 8;
  ForEachBlock(context, records[0].count, kWorkOfHashing * WorkOf(records),
               [&](int64_t start, int count) {
                 std::string bytes;
                 for (int64_t i = start; i < start + count; ++i) {
                   bytes.clear();
                   nans[i] = 0;
                   for (const Column& column : records) {
                     const size_t before = bytes.size();
                     if (AppendKey(column, i, bytes)) nans[i] = NAN;
                     AppendLength(bytes.size() - before, bytes);
                   }
                   digests[i] = MurmurHash3(bytes);
                 }
               });
}

}  // namespace tf_unique::cpu
