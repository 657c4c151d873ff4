// Random reductions, listings of positions and lookups, and their right
// answers.

#ifndef TESTS_NATIVE_MEMBER_CASES_H_
#define TESTS_NATIVE_MEMBER_CASES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/members.h"
#include "tests/native/cases.h"

namespace tf_unique::test {

struct MemberCase {
  Case base;  // Its keys are the data. It also has the threads and the tuning.
  std::optional<Reduction> reduction;  // With none, positions are listed.
  std::vector<int64_t> idx;
  std::vector<int64_t> count;
  bool checks_idx = true;

  std::string Describe() const;
};

struct MemberAnswer {
  std::vector<Part> reduced;
  std::vector<int64_t> positions;
  std::vector<int64_t> splits;
};

MemberCase MakeMemberCase(Choices& choices, int64_t max_keys, bool shrink);

// Makes an id or a count wrong.
void Corrupt(Choices& choices, MemberCase& test);

// Float sums may be off by their rounding. All else is exact.
bool IsRight(const MemberCase& test, const MemberAnswer& answer);

struct IndexOfCase {
  Case base;  // Only for the threads, the tuning and the type of the result.
  bool ids_are_int64;
  std::vector<int64_t> x;
  std::vector<int64_t> keys;
  int64_t spare_keys = 0;  // So many of the last keys are padding.

  std::vector<int64_t> ExpectedPlaces() const;
};

IndexOfCase MakeIndexOfCase(Choices& choices, int64_t max_keys, bool shrink);

}  // namespace tf_unique::test

#endif  // TESTS_NATIVE_MEMBER_CASES_H_
