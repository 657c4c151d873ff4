// Checks of records whose columns may be runs. Each throws on a fault.

#ifndef TESTS_NATIVE_RECORD_CHECKS_H_
#define TESTS_NATIVE_RECORD_CHECKS_H_

#include <cstdint>
#include <vector>

#include "tests/native/device.h"

namespace tf_unique::test {

// Groups, looks up, adds and hashes up to `max_keys` random records.
void CheckRecords(Choices& choices, Memory& memory, int64_t max_keys,
                  bool shrink);

std::vector<Test> RecordTests();

}  // namespace tf_unique::test

#endif  // TESTS_NATIVE_RECORD_CHECKS_H_
