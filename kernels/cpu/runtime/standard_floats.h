// Some of TensorFlow's threads flush subnormals to zero, and a sum must not
// depend on which thread made it. This turns that off while it lives.

#ifndef KERNELS_CPU_RUNTIME_STANDARD_FLOATS_H_
#define KERNELS_CPU_RUNTIME_STANDARD_FLOATS_H_

#include <cfenv>

namespace tf_unique::cpu {

class StandardFloats {
 public:
  StandardFloats() {
    std::fegetenv(&outside_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~StandardFloats() { std::fesetenv(&outside_); }

 private:
  std::fenv_t outside_;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RUNTIME_STANDARD_FLOATS_H_
