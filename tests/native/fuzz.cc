// A libFuzzer target: the bytes choose a call, thresholds and keys.

#include <cstdlib>
#include <iostream>
#include <stdexcept>

#include "tests/native/device.h"
#include "tests/native/record_checks.h"
#include "tests/native/vocabulary_checks.h"

namespace tf_unique::test {
namespace {

// `find_fault(device, memory)` names what is wrong, or returns null.
template <typename FindFault>
void CheckEachDevice(const Case& test, const std::string& description,
                     const FindFault& find_fault) {
  for (const Device& device : Devices()) {
    if (!device.Takes(test)) continue;
    WatchedMemory memory(device.memory);
    const char* wrong = find_fault(device, memory);
    if (memory.held_bytes() != 0) wrong = "the memory held";
    if (wrong != nullptr) {
      std::cerr << device.name << ": " << wrong << " is wrong for "
                << description << "\n";
      std::abort();
    }
  }
}

void FuzzUnique(Choices& choices, int64_t max_keys) {
  const Case test = MakeCase(choices, max_keys, /*shrink=*/true);
  const Answer expected = ExpectedAnswer(test);
  CheckEachDevice(test, test.Describe(), [&](auto& device, auto& memory) {
    return FirstDifference(RunCase(device, test, memory), expected);
  });
}

void FuzzMembers(Choices& choices, int64_t max_keys) {
  const bool corrupts = choices.OneIn(4);
  MemberCase test = MakeMemberCase(choices, max_keys, /*shrink=*/true);
  if (corrupts) Corrupt(choices, test);
  CheckEachDevice(test.base, test.Describe(),
                  [&](auto& device, auto& memory) -> const char* {
                    try {
                      const MemberAnswer answer = RunCase(device, test, memory);
                      return corrupts || IsRight(test, answer) ? nullptr
                                                               : "the result";
                    } catch (const std::invalid_argument&) {
                      return corrupts ? nullptr : "the refusal";
                    }
                  });
}

void FuzzIndexOf(Choices& choices, int64_t max_keys) {
  const IndexOfCase test = MakeIndexOfCase(choices, max_keys, /*shrink=*/true);
  CheckEachDevice(test.base, "index_of", [&](auto& device, auto& memory) {
    return RunCase(device, test, memory) == test.ExpectedPlaces() ? nullptr
                                                                  : "a place";
  });
}

void FuzzVocabulary(Choices& choices, int64_t max_keys) {
  CheckVocabulary(choices, Devices()[0].memory, max_keys, /*shrink=*/true);
}

void FuzzRecords(Choices& choices, int64_t max_keys) {
  CheckRecords(choices, Devices()[0].memory, max_keys, /*shrink=*/true);
}

}  // namespace
}  // namespace tf_unique::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tf_unique::test;
  Choices choices(size, {reinterpret_cast<const char*>(data), size});
  const int64_t max_keys = choices.OneOf({40, 40, 150, 600});
  choices.OneOf({FuzzUnique, FuzzUnique, FuzzUnique, FuzzUnique, FuzzUnique,
                 FuzzMembers, FuzzMembers, FuzzIndexOf, FuzzVocabulary,
                 FuzzVocabulary, FuzzRecords, FuzzRecords})(choices, max_keys);
  return 0;
}
