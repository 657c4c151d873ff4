#include "tests/native/reference.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <tuple>

namespace tf_unique::test {
namespace {

// Whether it is NaN, the number, and the string. A long double holds every
// integer and float exactly.
using Value = std::tuple<bool, long double, std::string>;
using DecodedKey = std::vector<Value>;
const Value kNan = {true, 0, ""};

template <typename T>
T As(const Part& part) {
  T value{};
  std::memcpy(&value, part.data(), std::min(sizeof(T), part.size()));
  return value;
}

long double DecodeHalf(int bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const long double magnitude =
      exponent == 31  ? (fraction ? NAN : INFINITY)
      : exponent == 0 ? std::ldexp(fraction, -24)
                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 ? -magnitude : magnitude;
}

DecodedKey Decode(Kind kind, const std::vector<Part>& parts) {
  DecodedKey key;
  for (const Part& part : parts) {
    if (kind == Kind::kString) {
      key.emplace_back(false, 0, part);
    } else {
      const long double number = DecodeNumber(kind, part);
      key.push_back(std::isnan(number) ? kNan : Value{false, number, ""});
    }
  }
  for (size_t i = 0; kind == Kind::kComplex && i < key.size(); ++i) {
    if (key[i ^ 1] == kNan) key[i] = kNan;
  }
  return key;
}

std::vector<DecodedKey> DecodeKeys(const Case& test) {
  const Keys& keys = test.keys;
  std::vector<DecodedKey> decoded;
  for (int64_t i = 0; i < keys.count; ++i) {
    std::vector<Part> parts;
    for (int64_t outer = 0; outer < keys.outer; ++outer) {
      const auto run =
          test.parts.begin() + (outer * keys.count + i) * keys.inner;
      parts.insert(parts.end(), run, run + keys.inner);
    }
    decoded.push_back(Decode(keys.kind, parts));
  }
  return decoded;
}

// The positions in each group of the keys [begin, end).
std::vector<std::vector<int64_t>> Group(const Case& test,
                                        const std::vector<DecodedKey>& keys,
                                        int64_t begin, int64_t end) {
  std::vector<std::vector<int64_t>> groups;
  std::map<DecodedKey, size_t> seen;
  for (int64_t i = begin; i < end; ++i) {
    const bool has_nan = std::count(keys[i].begin(), keys[i].end(), kNan);
    if (has_nan && !test.keys.equal_nan) seen.erase(keys[i]);
    if (test.scope == Scope::kNeighbours && !seen.count(keys[i])) seen.clear();
    const auto [entry, is_new] = seen.emplace(keys[i], groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(i);
  }
  if (test.sorted) {
    std::stable_sort(groups.begin(), groups.end(),
                     [&](auto& a, auto& b) { return keys[a[0]] < keys[b[0]]; });
  }
  return groups;
}

std::vector<Part> Gather(const Case& test, const Answer& answer) {
  const Keys& keys = test.keys;
  const Part zero(keys.kind == Kind::kString ? 0 : keys.part_bytes, '\0');
  std::vector<Part> values;
  for (int64_t outer = 0; outer < keys.outer; ++outer) {
    for (size_t i = 0; i < answer.indices.size(); ++i) {
      const int64_t run = (outer * keys.count + answer.indices[i]) * keys.inner;
      for (int64_t j = 0; j < keys.inner; ++j) {
        values.push_back(answer.count[i] > 0 ? test.parts[run + j]
                         : test.fill.empty() ? zero
                                             : test.fill[j % test.fill.size()]);
      }
    }
  }
  return values;
}

}  // namespace

long double DecodeNumber(Kind kind, const Part& part) {
  if (kind == Kind::kBool) return part[0] != 0;
  if (kind == Kind::kUnsigned) return As<uint64_t>(part);
  if (kind == Kind::kSigned) {
    return As<int64_t>(part + Part(8, part.back() & 0x80 ? '\xFF' : '\0'));
  }
  if (kind == Kind::kBFloat) return As<float>(Part(2, '\0') + part);
  if (part.size() == 2) return DecodeHalf(As<uint16_t>(part));
  return part.size() == 4 ? As<float>(part) : As<double>(part);
}

Answer ExpectedAnswer(const Case& test) {
  const std::vector<DecodedKey> keys = DecodeKeys(test);
  const bool by_rows = test.scope == Scope::kRows;
  const std::vector<int64_t> splits =
      by_rows ? test.splits : std::vector<int64_t>{0, test.keys.count};
  Answer answer;
  answer.idx.resize(keys.size());
  answer.y_splits = {0};
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    int64_t id = 0;
    for (const auto& group : Group(test, keys, splits[row], splits[row + 1])) {
      for (const int64_t position : group) answer.idx[position] = id;
      answer.indices.push_back(group[0]);
      answer.count.push_back(group.size());
      ++id;
    }
    answer.y_splits.push_back(answer.indices.size());
  }
  if (test.size >= 0) {
    answer.indices.resize(test.size);
    answer.count.resize(test.size);
  }
  answer.y = Gather(test, answer);
  if (!test.wants_idx) answer.idx.clear();
  if (!test.wants_indices) answer.indices.clear();
  if (!test.wants_count) answer.count.clear();
  if (!by_rows) answer.y_splits.clear();
  return answer;
}

const char* FirstDifference(const Answer& a, const Answer& b) {
  return a.idx != b.idx             ? "idx"
         : a.indices != b.indices   ? "indices"
         : a.count != b.count       ? "count"
         : a.y_splits != b.y_splits ? "y_splits"
         : a.y != b.y               ? "y"
                                    : nullptr;
}

void SortAscending(const Keys& keys, std::vector<std::vector<Part>>& list) {
  std::multimap<DecodedKey, std::vector<Part>> ordered;
  for (const auto& parts : list)
    ordered.emplace(Decode(keys.kind, parts), parts);
  list.clear();
  for (const auto& entry : ordered) list.push_back(entry.second);
}

}  // namespace tf_unique::test
