// The right answer, by an ordered map over decoded values. It shares no logic
// with the kernels.

#ifndef TESTS_NATIVE_REFERENCE_H_
#define TESTS_NATIVE_REFERENCE_H_

#include <cstdint>
#include <vector>

#include "tests/native/cases.h"

namespace tf_unique::test {

// An output that is not wanted is empty.
struct Answer {
  std::vector<Part> y;
  std::vector<int64_t> idx;
  std::vector<int64_t> indices;
  std::vector<int64_t> count;
  std::vector<int64_t> y_splits;
};

Answer ExpectedAnswer(const Case& test);

// The name of the first output that differs, or null.
const char* FirstDifference(const Answer& a, const Answer& b);

long double DecodeNumber(Kind kind, const Part& part);

// Sorts keys of the type of `keys`, each given as its parts.
void SortAscending(const Keys& keys, std::vector<std::vector<Part>>& list);

}  // namespace tf_unique::test

#endif  // TESTS_NATIVE_REFERENCE_H_
