#include "kernels/cpu/words/key_hashes.h"

#include <algorithm>
#include <atomic>

#include "kernels/core/codes.h"
#include "kernels/cpu/runtime/key_pieces.h"
#include "kernels/cpu/words/bands.h"
#include "kernels/cpu/words/byte_hash.h"

namespace tf_unique::cpu {
namespace {

// This many parts are encoded at a time, by vector instructions.
constexpr int64_t kEncodedParts = 256;

// Writes `count` codes, and returns whether one is a NaN's.
template <typename Codes>
bool ReadCodes(Codes codes, int64_t offset, int64_t stride, int64_t count,
               typename Codes::Code* __restrict encoded) {
  typename Codes::Code nans = 0;
  for (int64_t i = 0; i < count; ++i) {
    encoded[i] = codes[offset + i * stride];
    nans |= IsNan<Codes>(encoded[i]);
  }
  return nans != 0;
}

// Both functions below add the parts [outer, begin:end, :] to the states. A
// distinct NaN adds its key's position too, which keeps such keys apart.

// Encodes many runs at once, as one is too short for vector instructions.
template <typename Codes>
void AbsorbShortRuns(const Keys& keys, Codes codes, uint64_t seed,
                     int64_t outer, int64_t begin, int64_t end,
                     uint64_t* states) {
  typename Codes::Code encoded[kEncodedParts];
  const int64_t inner = keys.inner, step = kEncodedParts / inner;
  for (int64_t start = begin; start < end; start += step) {
    const int64_t count = std::min(step, end - start);
    const bool has_nan = ReadCodes(codes, (outer * keys.count + start) * inner,
                                   1, count * inner, encoded);
    uint64_t* state = states + start;
    for (int64_t i = 0; i < count; ++i) {
      state[i] = AbsorbShort(state[i], seed,
                             reinterpret_cast<const char*>(encoded + i * inner),
                             inner * sizeof(encoded[0]));
    }
    for (int64_t i = 0; has_nan && !keys.equal_nan && i < count * inner; ++i) {
      if (!IsNan<Codes>(encoded[i])) continue;
      state[i / inner] = Absorb(state[i / inner], start + i / inner);
    }
  }
}

template <typename Codes>
void AbsorbRuns(const Keys& keys, Codes codes, uint64_t seed, int64_t outer,
                int64_t begin, int64_t end, uint64_t* states) {
  typename Codes::Code encoded[kEncodedParts];
  const int64_t inner = keys.inner;
  for (int64_t key = begin; key < end; ++key) {
    const int64_t offset = (outer * keys.count + key) * inner;
    uint64_t state = states[key];
    if (Codes::kHasNan || keys.kind == Kind::kBool) {
      for (int64_t done = 0; done < inner; done += kEncodedParts) {
        const int64_t count = std::min(kEncodedParts, inner - done);
        const bool has_nan = ReadCodes(codes, offset + done, 1, count, encoded);
        state = AbsorbBytes(state, seed, reinterpret_cast<const char*>(encoded),
                            count * sizeof(encoded[0]));
        if (has_nan && !keys.equal_nan) state = Absorb(state, key);
      }
    } else {
      state = AbsorbBytes(state, seed, keys.Address(offset),
                          inner * sizeof(encoded[0]));
    }
    states[key] = state;
  }
}

// Down each key's columns, kThinRows rows at a time.
template <typename Codes>
void HashThinSlices(const Keys& keys, Codes codes, uint64_t seed,
                    uint64_t* states) {
  typename Codes::Code encoded[kThinRows];
  const int64_t stride = keys.count * keys.inner;
  for (int64_t outer = 0; outer < keys.outer; outer += kThinRows) {
    const int64_t rows = std::min(kThinRows, keys.outer - outer);
    for (int64_t column = 0; column < stride; ++column) {
      const bool has_nan =
          ReadCodes(codes, outer * stride + column, stride, rows, encoded);
      const int64_t key = column / keys.inner;
      uint64_t& state = states[key];
      state = AbsorbBytes(state, seed, reinterpret_cast<const char*>(encoded),
                          rows * sizeof(encoded[0]));
      if (has_nan && !keys.equal_nan) state = Absorb(state, key);
    }
  }
}

void AbsorbStrings(const Keys& keys, uint64_t seed, int64_t outer,
                   int64_t begin, int64_t end, uint64_t* states) {
  int64_t offset = (outer * keys.count + begin) * keys.inner;
  for (int64_t key = begin; key < end; ++key) {
    for (int64_t part = 0; part < keys.inner; ++part) {
      const std::string_view string = keys.String(offset++);
      states[key] =
          AbsorbBytes(states[key], seed, string.data(), string.size());
    }
  }
}

// Calls `absorb(begin, end)` on pieces of the keys.
template <typename AbsorbPiece>
void HashSlices(const Context& context, const Keys& keys, uint64_t start,
                uint64_t mask, uint64_t* words, const AbsorbPiece& absorb) {
  ForEachKeyPiece(context, keys, keys.count, 1,
                  [&](int64_t begin, int64_t end) {
                    std::fill(words + begin, words + end, start);
                    absorb(begin, end);
                    for (int64_t i = begin; i < end; ++i) {
                      words[i] = (words[i] & mask) | kHashedBit;
                    }
                  });
}

// The same row by row of the outer axis, which is memory order.
template <typename AbsorbRow>
void HashByRows(const Context& context, const Keys& keys, uint64_t start,
                uint64_t mask, uint64_t* words, const AbsorbRow& absorb_row) {
  HashSlices(context, keys, start, mask, words,
             [&](int64_t begin, int64_t end) {
               for (int64_t outer = 0; outer < keys.outer; ++outer) {
                 absorb_row(outer, begin, end);
               }
             });
}

bool HashStrings(const Context& context, const Keys& keys,
                 const StringHash& hash, uint64_t* words) {
  std::atomic<bool> any_hashed{false};
  ForEachKeyPiece(
      context, keys, keys.count, 1, [&](int64_t begin, int64_t end) {
        for (int64_t start = begin; start < end; start += kBlockKeys) {
          const int count = std::min<int64_t>(kBlockKeys, end - start);
          const StringBlock block(keys, hash, start, count);
          std::copy_n(block.words(), count, words + start);
          if (block.has_hashes()) any_hashed = true;
        }
      });
  return any_hashed;
}

}  // namespace

bool HashKeys(const Context& context, const Keys& keys, uint64_t seed,
              uint64_t mask, uint64_t* words) {
  const uint64_t start = Absorb(seed, kMixer);
  if (keys.kind != Kind::kString && AreThin(keys)) {
    context.tuning.paths.Note(Path::kThinSlices);
    std::fill_n(words, keys.count, start);
    WithCodes(keys,
              [&](auto codes) { HashThinSlices(keys, codes, seed, words); });
    for (int64_t i = 0; i < keys.count; ++i)
      words[i] = (words[i] & mask) | kHashedBit;
  } else if (CountBands(keys) > 0) {
    HashSlices(context, keys, start, mask, words,
               [&](int64_t begin, int64_t end) {
                 AbsorbBands(context, keys, seed, begin, end, words);
               });
  } else if (keys.kind != Kind::kString) {
    WithCodes(keys, [&](auto codes) {
      HashByRows(context, keys, start, mask, words,
                 [&](int64_t outer, int64_t begin, int64_t end) {
                   if (keys.inner * keys.part_bytes <= kShortRunBytes) {
                     AbsorbShortRuns(keys, codes, seed, outer, begin, end,
                                     words);
                   } else {
                     AbsorbRuns(keys, codes, seed, outer, begin, end, words);
                   }
                 });
    });
  } else if (keys.parts_per_key() == 1) {
    return HashStrings(context, keys, {seed, mask}, words);
  } else {
    HashByRows(context, keys, start, mask, words,
               [&](int64_t outer, int64_t begin, int64_t end) {
                 AbsorbStrings(keys, seed, outer, begin, end, words);
               });
  }
  return true;
}

}  // namespace tf_unique::cpu
