#include "tests/native/member_cases.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "tests/native/reference.h"

namespace tf_unique::test {
namespace {

Reduction ChooseReduction(Choices& choices, const Keys& data) {
  using R = Reduction;
  if (data.kind == Kind::kString || data.kind == Kind::kBool ||
      choices.OneIn(4)) {
    return choices.OneOf({R::kFirst, R::kLast});
  }
  if (data.kind == Kind::kComplex) return choices.OneOf({R::kSum, R::kMean});
  if (data.is_integer()) return choices.OneOf({R::kSum, R::kMin, R::kMax});
  return choices.OneOf({R::kSum, R::kMean, R::kMin, R::kMax});
}

std::vector<std::vector<int64_t>> MembersOf(const MemberCase& test) {
  std::vector<std::vector<int64_t>> members(test.count.size());
  for (size_t i = 0; i < test.idx.size(); ++i) {
    if (static_cast<uint64_t>(test.idx[i]) < members.size()) {
      members[test.idx[i]].push_back(i);
    }
  }
  return members;
}

bool IsRightIntegerSum(const std::vector<Part>& parts, const Part& result) {
  uint64_t sum = 0;
  for (const Part& part : parts) {
    sum += static_cast<uint64_t>(DecodeNumber(Kind::kUnsigned, part));
  }
  return result == Part(reinterpret_cast<const char*>(&sum), result.size());
}

bool IsRightFloatSum(Kind kind, const std::vector<Part>& parts, bool is_mean,
                     const Part& result) {
  struct Format {
    long double epsilon, tiniest, largest;
  };
  const Format format =
      result.size() == 8      ? Format{0x1p-52, 0x1p-1074, DBL_MAX}
      : result.size() == 4    ? Format{0x1p-23, 0x1p-149, FLT_MAX}
      : kind == Kind::kBFloat ? Format{0x1p-7, 0x1p-133, 0x1.FEp127}
                              : Format{0x1p-10, 0x1p-24, 65504};
  long double sum = 0, magnitudes = 0;
  for (const Part& part : parts) {
    const long double number = DecodeNumber(kind, part);
    sum += number;
    if (std::isfinite(number)) magnitudes += std::abs(number);
  }
  const long double actual = DecodeNumber(kind, result);
  if (std::isnan(sum)) return std::isnan(actual);
  // Whether a sum overflows on its way depends on its order.
  if (magnitudes > format.largest / 2 && !std::isfinite(actual)) return true;
  if (std::isinf(sum)) return actual == sum;
  const long double divisor = is_mean ? parts.size() : 1;
  const long double adding_epsilon = std::min(format.epsilon, 0x1p-23L);
  return std::abs(actual - sum / divisor) <=
         (adding_epsilon * parts.size() * magnitudes +
          format.epsilon * std::abs(sum)) /
                 divisor +
             is_mean * format.tiniest / 2;
}

bool IsRightExtreme(Kind kind, const std::vector<Part>& parts, bool is_max,
                    const Part& result) {
  std::vector<std::pair<long double, bool>> numbers;  // -0.0 is below 0.0.
  const auto ordered = [kind](const Part& part) {
    const long double number = DecodeNumber(kind, part);
    return std::pair(number, !std::signbit(number));
  };
  for (const Part& part : parts) {
    numbers.push_back(ordered(part));
    if (std::isnan(numbers.back().first))
      return std::isnan(ordered(result).first);
  }
  const auto [least, most] =
      std::minmax_element(numbers.begin(), numbers.end());
  return ordered(result) == *(is_max ? most : least);
}

bool IsRightPart(const Keys& data, Reduction reduction,
                 const std::vector<Part>& parts, const Part& result) {
  if (parts.empty()) {
    return result ==
           Part(data.kind == Kind::kString ? 0 : data.part_bytes, '\0');
  }
  if (reduction == Reduction::kFirst) return result == parts.front();
  if (reduction == Reduction::kLast) return result == parts.back();
  if (reduction == Reduction::kMin || reduction == Reduction::kMax) {
    return IsRightExtreme(data.kind, parts, reduction == Reduction::kMax,
                          result);
  }
  if (data.is_integer()) return IsRightIntegerSum(parts, result);
  return IsRightFloatSum(data.kind, parts, reduction == Reduction::kMean,
                         result);
}

}  // namespace

MemberCase MakeMemberCase(Choices& choices, int64_t max_keys, bool shrink) {
  MemberCase test{MakeCase(choices, max_keys, shrink)};
  Keys& data = test.base.keys;
  data.inner *= std::exchange(data.outer, 1);
  if (!choices.OneIn(6)) test.reduction = ChooseReduction(choices, data);

  const bool are_distinct = choices.OneIn(10);
  const int64_t groups =
      are_distinct
          ? data.count
          : choices.Below(choices.OneOf<int64_t>({4, 40, data.count + 9}));
  test.checks_idx = groups > 0 && !choices.OneIn(3);
  // Without the check, ids run beyond the groups on both sides.
  const auto draw = [&]() -> int64_t {
    return test.checks_idx ? choices.Below(groups)
                           : choices.Below(groups + 3) - 1;
  };
  const int64_t padding = draw();
  const int padding_odds = choices.OneOf({2, 1000});
  for (int64_t i = 0; i < data.count; ++i) {
    test.idx.push_back(choices.OneIn(padding_odds) ? padding : draw());
  }
  if (are_distinct) {
    std::iota(test.idx.begin(), test.idx.end(), 0);
    if (groups > 0 && choices.OneIn(2)) test.idx.back() = padding;
  }
  if (choices.OneIn(4)) std::sort(test.idx.begin(), test.idx.end());
  test.count.resize(groups);
  const auto members = MembersOf(test);
  for (int64_t id = 0; id < groups; ++id) test.count[id] = members[id].size();
  return test;
}

void Corrupt(Choices& choices, MemberCase& test) {
  std::vector<int64_t>& numbers = choices.OneIn(2) ? test.idx : test.count;
  if (numbers.empty()) return;
  int64_t& number = numbers[choices.Below(numbers.size())];
  number = choices.OneOf<int64_t>({0, number + 1, number - 1, -1, INT32_MIN,
                                   INT32_MAX, INT64_MAX, number + (1LL << 32)});
}

bool IsRight(const MemberCase& test, const MemberAnswer& answer) {
  const auto members = MembersOf(test);
  if (!test.reduction) {
    std::vector<int64_t> positions, splits = {0};
    for (const auto& group : members) {
      positions.insert(positions.end(), group.begin(), group.end());
      splits.push_back(positions.size());
    }
    return splits == answer.splits &&
           std::equal(positions.begin(), positions.end(),
                      answer.positions.begin());
  }
  const Keys& data = test.base.keys;
  auto result = answer.reduced.begin();
  std::vector<Part> parts;
  for (const auto& group : members) {
    for (int64_t column = 0; column < data.inner; ++column) {
      parts.clear();
      for (const int64_t key : group) {
        parts.push_back(test.base.parts[key * data.inner + column]);
      }
      if (!IsRightPart(data, *test.reduction, parts, *result++)) return false;
    }
  }
  return true;
}

IndexOfCase MakeIndexOfCase(Choices& choices, int64_t max_keys, bool shrink) {
  IndexOfCase test{MakeCase(choices, 0, shrink), choices.OneIn(2)};
  test.base.keys.kind = Kind::kSigned;
  const uint64_t base =
      choices.OneOf<uint64_t>({0, uint64_t(-9), INT32_MAX, INT64_MAX});
  const uint64_t step = choices.OneOf<uint64_t>({1, 3, kMixer});
  const int64_t spread = 1 + choices.Below(2 * max_keys);
  for (std::vector<int64_t>* ids : {&test.x, &test.keys}) {
    ids->resize(choices.Below(choices.OneOf<int64_t>({3, max_keys, max_keys})));
    for (int64_t& id : *ids) {
      id = base + step * choices.Below(spread);
      if (!test.ids_are_int64) id = static_cast<int32_t>(id);
    }
  }
  if (choices.OneIn(4)) test.spare_keys = choices.Below(test.keys.size() + 1);
  return test;
}

std::vector<int64_t> IndexOfCase::ExpectedPlaces() const {
  std::map<int64_t, int64_t> known;
  for (size_t i = 0; i < keys.size() - spare_keys; ++i)
    known.emplace(keys[i], i);
  std::vector<int64_t> places;
  for (const int64_t id : x)
    places.push_back(known.emplace(id, -1).first->second);
  return places;
}

std::string MemberCase::Describe() const {
  return "reduction " +
         std::to_string(reduction ? static_cast<int>(*reduction) : -1) +
         " into " + std::to_string(count.size()) + " groups, of " +
         base.Describe();
}

}  // namespace tf_unique::test
