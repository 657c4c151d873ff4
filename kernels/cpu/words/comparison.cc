#include "kernels/cpu/words/comparison.h"

#include <algorithm>
#include <atomic>

#include "kernels/core/codes.h"
#include "kernels/cpu/runtime/key_pieces.h"
#include "kernels/cpu/words/bands.h"
#include "kernels/cpu/words/byte_hash.h"
#include "kernels/cpu/words/key_hashes.h"

namespace tf_unique::cpu {
namespace {

struct Pair {
  int32_t key;
  int32_t other;
};

// Each function below calls `on_difference(key)` at least once for each pair
// that differs in the row [outer, :, :], which starts at the offset `row`.

template <typename OnDifference>
void CompareStrings(const Keys& keys, int64_t row, const Pair* pairs,
                    int64_t count, const OnDifference& on_difference) {
  const auto offset = [&](int64_t key) { return row + key * keys.inner; };
  for (int64_t i = 0; i < count; ++i) {
    if (i + 2 * kLookAhead < count) {
      __builtin_prefetch(keys.Address(offset(pairs[i + 2 * kLookAhead].other)));
      const Pair soon = pairs[i + kLookAhead];
      Prefetch(keys.String(offset(soon.key)));
      Prefetch(keys.String(offset(soon.other)));
    }
    for (int64_t part = 0; part < keys.inner; ++part) {
      if (keys.String(offset(pairs[i].key) + part) !=
          keys.String(offset(pairs[i].other) + part)) {
        on_difference(pairs[i].key);
      }
    }
  }
}

// Whether pairs of short runs have the same bits, and no distinct NaN is among
// them. That is the usual case, and cheaper to test than comparing codes.
template <typename Codes>
bool SurelyMatch(const Keys& keys, Codes codes, int64_t row, const Pair* pairs,
                 int64_t count) {
  using Bits = typename Codes::Code;
  const Bits* bits = static_cast<const Bits*>(keys.data) + row;
  const int64_t inner = keys.inner;
  const size_t bytes = inner * sizeof(Bits);
  Bits doubts = 0;
  if (count > 0 && keys.nan_is_distinct()) {
    const int64_t end = (pairs[count - 1].key + int64_t{1}) * inner;
    for (int64_t part = pairs[0].key * inner; part < end; ++part) {
      doubts |= IsNan<Codes>(codes[row + part]);
    }
  }
  if (inner == 1) {
    for (int64_t i = 0; i < count; ++i) {
      doubts |= bits[pairs[i].key] ^ bits[pairs[i].other];
    }
    return doubts == 0;
  }
  const auto run = [=](int64_t key) {
    return std::string_view(reinterpret_cast<const char*>(bits + key * inner),
                            bytes);
  };
  for (int64_t i = 0; i < count; ++i) {
    if (i + 2 * kLookAhead < count)
      Prefetch(run(pairs[i + 2 * kLookAhead].other));
    const std::string_view a = run(pairs[i].key), b = run(pairs[i].other);
    doubts |= bytes < 8
                  ? LoadShort(a.data(), bytes) != LoadShort(b.data(), bytes)
                  : !AreEqual(a, b);
  }
  return doubts == 0;
}

template <typename Codes, typename OnDifference>
void CompareNumbers(const Keys& keys, Codes codes, int64_t row,
                    const Pair* pairs, int64_t count,
                    const OnDifference& on_difference) {
  const int64_t inner = keys.inner;
  const bool equal_nan = keys.equal_nan;
  const bool is_short = inner * keys.part_bytes <= kShortRunBytes;
  if (is_short && SurelyMatch(keys, codes, row, pairs, count)) return;
  if (inner == 1) {
    for (int64_t i = 0; i < count; ++i) {
      if (PartsDiffer(codes, row + pairs[i].key, row + pairs[i].other,
                      equal_nan)) {
        on_difference(pairs[i].key);
      }
    }
    return;
  }
  const int64_t fetched_bytes = std::min<int64_t>(inner * keys.part_bytes, 256);
  for (int64_t i = 0; i < count; ++i) {
    if (i + kLookAhead < count) {
      const char* soon =
          keys.Address(row + pairs[i + kLookAhead].other * inner);
      for (int64_t b = 0; b < fetched_bytes; b += 64) {
        __builtin_prefetch(soon + b);
      }
    }
    const int64_t a = row + pairs[i].key * inner;
    const int64_t b = row + pairs[i].other * inner;
    typename Codes::Code differs = 0;
    for (int64_t part = 0; part < inner; ++part) {
      differs |= PartsDiffer(codes, a + part, b + part, equal_nan);
    }
    if (differs) on_difference(pairs[i].key);
  }
}

// The same for kThinRows rows at once.
template <typename Codes, typename OnDifference>
void CompareThinNumbers(const Keys& keys, Codes codes, int64_t outer,
                        const Pair* pairs, int64_t count,
                        const OnDifference& on_difference) {
  const int64_t stride = keys.count * keys.inner;
  const int64_t end = std::min(outer + kThinRows, keys.outer) * stride;
  for (const Pair* pair = pairs; pair < pairs + count; ++pair) {
    bool differs = false;
    for (int64_t part = 0; part < keys.inner; ++part) {
      const int64_t a = pair->key * keys.inner + part,
                    b = pair->other * keys.inner + part;
      for (int64_t row = outer * stride; row < end; row += stride) {
        differs |= PartsDiffer(codes, row + a, row + b, keys.equal_nan);
      }
    }
    if (differs) on_difference(pair->key);
  }
}

// Compares each key with `other_of(key)`, unless that is the key itself.
template <typename OtherOf, typename OnDifference>
void CompareKeys(const Context& context, const Keys& keys, int64_t alignment,
                 const OtherOf& other_of, const OnDifference& on_difference) {
  const auto compare_with = [&](int64_t rows_at_once,
                                const auto& compare_rows) {
    ForEachKeyPiece(context, keys, keys.count, alignment,
                    [&](int64_t begin, int64_t end) {
                      const auto pairs = context.Allocate<Pair>(end - begin);
                      int64_t count = 0;
                      for (int32_t key = begin; key < end; ++key) {
                        pairs[count] = {key, other_of(key)};
                        count += pairs[count].other != key;
                      }
                      for (int64_t outer = 0; count > 0 && outer < keys.outer;
                           outer += rows_at_once) {
                        compare_rows(outer, pairs.data(), count);
                      }
                    });
  };
  const int64_t row_parts = keys.count * keys.inner;
  if (keys.kind == Kind::kString) {
    return compare_with(
        1, [&](int64_t outer, const Pair* pairs, int64_t count) {
          CompareStrings(keys, outer * row_parts, pairs, count, on_difference);
        });
  }
  WithCodes(keys, [&](auto codes) {
    if (AreThin(keys)) {
      return compare_with(
          kThinRows, [&](int64_t outer, const Pair* pairs, int64_t count) {
            CompareThinNumbers(keys, codes, outer, pairs, count, on_difference);
          });
    }
    compare_with(1, [&](int64_t outer, const Pair* pairs, int64_t count) {
      CompareNumbers(keys, codes, outer * row_parts, pairs, count,
                     on_difference);
    });
  });
}

}  // namespace

bool GroupsAreExact(const Context& context, const Keys& keys,
                    const uint64_t* words, const Marks* chosen,
                    const Groups& groups, const int32_t* idx) {
  if (groups.count == keys.count) return true;
  // Fewer bands than threads would leave some idle.
  if (CountBands(keys) >= context.threads) {
    return BandsMatchLeaders(context, keys, groups, idx);
  }
  std::atomic<bool> exact{true};
  // On an inner axis each piece reads the leaders of every row, so pieces are
  // few.
  constexpr int64_t kLongestPiece = 1 << 16;
  const int64_t alignment =
      keys.outer == 1
          ? 1
          : std::min(kLongestPiece, DivideUp(keys.count, context.threads));
  CompareKeys(
      context, keys, alignment,
      [=, first = groups.first.data()](int32_t key) {
        const bool is_chosen = chosen == nullptr || chosen->Has(key);
        const bool is_hashed = words[key] & kHashedBit;
        const int32_t leader = first[idx[key] & -int32_t{is_chosen}];
        return (is_chosen & is_hashed) ? leader : key;
      },
      [&](int32_t) { exact.store(false, std::memory_order_relaxed); });
  return exact;
}

Marks MarkChanges(const Context& context, const Keys& keys) {
  Marks changes(context, keys.count);
  changes.Set(0);
  CompareKeys(
      context, keys, kCellKeys,
      [](int32_t key) { return std::max(key - 1, 0); },
      [&](int32_t key) { changes.Set(key); });
  return changes;
}

}  // namespace tf_unique::cpu
