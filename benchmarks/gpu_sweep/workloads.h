// The numeric inputs of harness/workloads.py, for a machine with no NumPy.

#ifndef BENCHMARKS_GPU_SWEEP_WORKLOADS_H_
#define BENCHMARKS_GPU_SWEEP_WORKLOADS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernels/core/keys.h"

namespace tf_unique::benchmarks {

struct Workload {
  std::string name;
  Keys keys;  // With no data.
  std::function<std::vector<char>()> make;
};

// Around a middle size, which is 1e7 for the standard ones.
std::vector<Workload> Workloads(int64_t middle);

}  // namespace tf_unique::benchmarks

#endif  // BENCHMARKS_GPU_SWEEP_WORKLOADS_H_
