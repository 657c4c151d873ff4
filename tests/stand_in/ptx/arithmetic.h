// The instructions that only read and write registers.

#ifndef TESTS_STAND_IN_PTX_ARITHMETIC_H_
#define TESTS_STAND_IN_PTX_ARITHMETIC_H_

#include <string>
#include <vector>

#include "tests/stand_in/ptx/kernel.h"

namespace stand_in {

// `name` has the modifiers but not the types, as in "mul.wide". Null if
// unknown.
Arithmetic FindArithmetic(const std::string& name,
                          const std::vector<Type>& types);

// The two forms of `mov` that join and split a register's halves.
Arithmetic JoinHalves(int bits);
Arithmetic SplitHalves(int bits);

// The low bits of `value`, extended to 64.
inline uint64_t Extend(uint64_t value, Type type) {
  const int unused = 64 - type.bits;
  return type.is_signed ? static_cast<int64_t>(value << unused) >> unused
                        : value << unused >> unused;
}

}  // namespace stand_in

#endif  // TESTS_STAND_IN_PTX_ARITHMETIC_H_
