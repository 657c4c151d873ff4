#include "kernels/cpu/records/records.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "kernels/core/codes.h"
#include "kernels/cpu/runtime/bits.h"
#include "kernels/cpu/runtime/read_ahead.h"
#include "kernels/cpu/runtime/vectorize.h"
#include "kernels/cpu/words/byte_hash.h"
#include "kernels/cpu/words/string_blocks.h"

namespace tf_unique::cpu {
namespace {

bool IsWord(const Column& column) {
  return column.is_plain_bytes() && !column.has_runs && column.inner == 1 &&
         column.part_bytes == 8;
}

// Sets `words[i] = join(words[i], code)` for each part of each key.
template <typename Join>
void JoinNumbers(const Keys& column, int64_t start, int count, uint64_t* words,
                 bool* has_nan, Join join) {
  WithCodes(column, [=, width = column.inner](auto codes) {
    using Codes = decltype(codes);
    // Encode in a loop of its own, so that it vectorizes.
    typename Codes::Code block[kBlockKeys];
    constexpr int kLineKeys = 64 / sizeof block[0];
    for (int64_t j = 0; j < width; ++j) {
      const auto read = [&](auto stride) {
        for (int i = 0; i < count; ++i)
          block[i] = codes[(start + i) * stride + j];
      };
      width == 1 ? read(std::integral_constant<int64_t, 1>()) : read(width);
      for (int i = 0; Codes::kHasNan && i < count; ++i) {
        has_nan[i] |= IsNan<Codes>(block[i]);
      }
      const int64_t next =
          ((start + count) * width + j * count) * sizeof block[0];
      int i = 0;
      for (; i + kLineKeys <= count; i += kLineKeys) {
        ReadAhead(column.data, next + i * sizeof block[0]);
        for (int k = i; k < i + kLineKeys; ++k)
          words[k] = join(words[k], block[k]);
      }
      for (; i < count; ++i) words[i] = join(words[i], block[i]);
    }
  });
}

void AbsorbStrings(const Keys& column, uint64_t seed, int64_t start, int count,
                   uint64_t* words) {
  const int64_t end = (start + count) * column.inner;
  int64_t left_in_key = column.inner;
  for (int64_t part = start * column.inner; part < end; part += kBlockKeys) {
    const int parts = std::min<int64_t>(kBlockKeys, end - part);
    const StringBlock block(column, {seed}, part, parts);
    for (int j = 0; j < parts; ++j) {
      *words = Absorb(*words, block.words()[j]);
      if (--left_in_key == 0) ++words, left_in_key = column.inner;
    }
  }
}

void AbsorbRuns(const Column& given, uint64_t seed, int64_t start, int count,
                uint64_t* words, bool* has_nan) {
  const Column column = given;  // No store can alias a copy.
  for (int i = 0; i < count; ++i) {
    const std::string_view run = column.Bytes(start + i);
    if (column.is_plain_bytes()) {
      words[i] = AbsorbBytes(words[i], seed, run.data(), run.size());
      continue;
    }
    // Equal runs of strings may have objects of different sizes.
    uint64_t word = Absorb(words[i], run.size() / column.part_bytes);
    if (column.kind == Kind::kString) {
      column.ForEachString(run, [&](std::string_view text) {
        word = AbsorbBytes(word, seed, text.data(), text.size());
      });
    } else {
      WithCodes(column, [&](auto codes) {
        const RunCodes parts(codes, run);
        for (int64_t j = 0; j < parts.size; ++j) {
          word = Absorb(word, parts.at[j]);
          has_nan[i] |= IsNan<decltype(codes)>(parts.at[j]);
        }
      });
    }
    words[i] = word;
  }
}

void AbsorbColumn(const Column& column, uint64_t seed, int64_t start, int count,
                  uint64_t* words, bool* has_nan) {
  if (column.has_runs) {
    AbsorbRuns(column, seed, start, count, words, has_nan);
  } else if (column.kind == Kind::kString) {
    AbsorbStrings(column, seed, start, count, words);
  } else if (column.is_plain_bytes() && column.inner > 2) {
    for (int i = 0; i < count; ++i) {
      words[i] = AbsorbBytes(words[i], seed,
                             column.Address((start + i) * column.inner),
                             column.inner * column.part_bytes);
    }
  } else {
    JoinNumbers(column, start, count, words, has_nan,
                [](uint64_t word, auto code) { return Absorb(word, code); });
  }
}

}  // namespace

Records Slice(Records records, int64_t begin, int64_t end) {
  for (Column& column : records) {
    column.count = end - begin;
    if (column.runs != nullptr) {
      column.runs += begin;
    } else if (Segments& rows = column.splits; column.has_runs) {
      rows.splits = static_cast<const char*>(rows.splits) +
                    begin * (rows.splits_are_int64 ? 8 : 4);
      rows.count = column.count;
    } else {
      column.data = column.Address(begin * column.inner);
    }
  }
  return records;
}

int64_t WorkOf(const Records& records) {
  constexpr int64_t kBytesOfWork = 32;
  int64_t work = 0;
  for (const Column& column : records) {
    if (column.count == 0) return 1;
    const int64_t bytes =
        column.Bytes(column.count - 1).end() - column.Bytes(0).begin();
    work += 1 + bytes / column.count / kBytesOfWork;
  }
  return work;
}

RecordWords::RecordWords(const Tuning& tuning, const Records& layout,
                         uint64_t seed, uint64_t mask)
    : tuning_(&tuning), seed_(seed), mask_(mask) {
  int64_t bytes = 0;
  bool has_strings = false, has_runs = false, has_distinct_nans = false;
  for (const Column& column : layout) {
    has_runs |= column.has_runs;
    bytes += column.inner * column.part_bytes;
    has_strings |= column.kind == Kind::kString;
    has_distinct_nans |= column.nan_is_distinct();
  }
  const bool is_one_part = layout.size() == 1 && layout[0].inner == 1;
  if (has_strings || has_runs) {
    way_ = is_one_part && !has_runs ? Way::kOneString : Way::kHashed;
  } else if (is_one_part && IsWord(layout[0])) {
    way_ = Way::kInPlace;
  } else {
    // The hash of a NaN needs a bit that tells it from a packed word.
    way_ = bytes <= 8 - has_distinct_nans ? Way::kPacked : Way::kHashed;
  }
  const bool is_exact =
      way_ == Way::kInPlace || (way_ == Way::kPacked && !has_distinct_nans);
  hashed_bit_ = is_exact ? 0 : kHashedBit;
  if (way_ != Way::kHashed) return;
  forced_hash_bit_ = kHashedBit;
  for (size_t c = 0; c < layout.size() && implied_column_ < 0; ++c) {
    if (IsWord(layout[c])) implied_column_ = c;
  }
}

const uint64_t* RecordWords::Read(const Records& records, int64_t start,
                                  int count, uint64_t salt,
                                  uint64_t* buffer) const {
  if (way_ == Way::kInPlace) {
    return static_cast<const uint64_t*>(records[0].data) + start;
  }
  if (way_ == Way::kOneString) {
    const StringBlock block(records[0], {seed_, mask_}, start, count);
    std::copy_n(block.words(), count, buffer);
    return buffer;
  }
  Vectorized(*tuning_,
             [=, &records] { Join(records, start, count, salt, buffer); });
  return buffer;
}

void RecordWords::Join(const Records& records, int64_t start, int count,
                       uint64_t salt, uint64_t* __restrict words) const {
  bool has_nan[kBlockKeys];
  std::fill_n(has_nan, count, false);
  std::fill_n(words, count, way_ == Way::kHashed ? seed_ : 0);
  bool has_distinct_nans = false;
  for (int c = 0; c < static_cast<int>(records.size()); ++c) {
    has_distinct_nans |= records[c].nan_is_distinct();
    if (c == implied_column_) continue;
    if (way_ == Way::kHashed) {
      AbsorbColumn(records[c], seed_, start, count, words, has_nan);
    } else {
      // In two steps, as a shift by 64 is undefined.
      JoinNumbers(records[c], start, count, words, has_nan,
                  [](uint64_t word, auto code) {
                    return word << (8 * sizeof(code) - 1) << 1 | code;
                  });
    }
  }
  const uint64_t mask = mask_, nan_seed = Absorb(seed_, salt);
  if (implied_column_ >= 0) {
    const auto* implied =
        static_cast<const uint64_t*>(records[implied_column_].data) + start;
    for (int i = 0; i < count; i += kWordsPerLine) {
      ReadAhead(implied + i, count * sizeof(uint64_t));
    }
    for (int i = 0; i < count; ++i) words[i] = (words[i] & mask) + implied[i];
  } else if (way_ == Way::kHashed) {
    for (int i = 0; i < count; ++i) words[i] &= mask;
  }
  if (!has_distinct_nans) return;
  ForEachWhere(
      count, [&](int64_t i) { return has_nan[i]; },
      [&](int64_t i) {
        words[i] = (Absorb(nan_seed, start + i) & mask) | kHashedBit;
      });
}

}  // namespace tf_unique::cpu
