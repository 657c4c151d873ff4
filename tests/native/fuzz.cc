// A libFuzzer target: the bytes choose a call, thresholds and keys.

#include <cstdlib>
#include <iostream>

#include "tests/native/device.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tf_unique::test;
  Choices choices(size, {reinterpret_cast<const char*>(data), size});
  const int64_t max_keys = choices.OneOf({40, 40, 150, 600});
  const Case test = MakeCase(choices, max_keys, /*shrink=*/true);
  const Answer expected = ExpectedAnswer(test);
  for (const Device& device : Devices()) {
    if (!device.Takes(test)) continue;
    WatchedMemory memory(device.memory);
    const char* wrong =
        FirstDifference(RunCase(device, test, memory), expected);
    if (memory.held_bytes() != 0) wrong = "the memory held";
    if (wrong != nullptr) {
      std::cerr << device.name << ": " << wrong << " is wrong for "
                << test.Describe() << "\n";
      std::abort();
    }
  }
  return 0;
}
