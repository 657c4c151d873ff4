// Checks of the kernels on embedding tables. Each throws on a fault.

#ifndef TESTS_NATIVE_EMBEDDING_CHECKS_H_
#define TESTS_NATIVE_EMBEDDING_CHECKS_H_

#include <vector>

#include "tests/native/device.h"

namespace tf_unique::test {

std::vector<Test> EmbeddingTests();

}  // namespace tf_unique::test

#endif  // TESTS_NATIVE_EMBEDDING_CHECKS_H_
