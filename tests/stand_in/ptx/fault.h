// What stops a kernel: a bad access, a deadlock, or PTX that is not known.

#ifndef TESTS_STAND_IN_PTX_FAULT_H_
#define TESTS_STAND_IN_PTX_FAULT_H_

#include <stdexcept>

namespace stand_in {

struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace stand_in

#endif  // TESTS_STAND_IN_PTX_FAULT_H_
