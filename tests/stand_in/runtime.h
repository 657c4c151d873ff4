// runtime.cc takes the place of the CUDA runtime. It runs each launch at once,
// from the PTX in the program, which nvcc must have left uncompressed. A fault
// becomes cudaErrorLaunchFailure, and cudaGetErrorString() describes it.

#ifndef TESTS_STAND_IN_RUNTIME_H_
#define TESTS_STAND_IN_RUNTIME_H_

#include <string>
#include <vector>

namespace stand_in {

// The mangled names of the program's kernels that have not run.
std::vector<std::string> KernelsNotLaunched();

}  // namespace stand_in

#endif  // TESTS_STAND_IN_RUNTIME_H_
