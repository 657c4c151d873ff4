#include "kernels/core/hash.h"

#include <random>

namespace tf_unique {

uint64_t ProcessSeed() {
  static const uint64_t seed = [] {
    std::random_device entropy;
    return uint64_t{entropy()} << 32 | entropy();
  }();
  return seed;
}

}  // namespace tf_unique
