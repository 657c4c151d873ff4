// The loads, stores and atomics of one launch, each checked and counted.

#ifndef TESTS_STAND_IN_PTX_ACCESSES_H_
#define TESTS_STAND_IN_PTX_ACCESSES_H_

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "tests/stand_in/device_memory.h"
#include "tests/stand_in/ptx/warp.h"

namespace stand_in {

class Accesses {
 public:
  Accesses(const Kernel& kernel, void* const* arguments,
           size_t dynamic_shared_bytes);

  size_t shared_bytes() const {
    return shared_.back().offset + shared_.back().bytes;
  }

  // Lanes take turns in the order of `lane ^ scramble`. Returns whether memory
  // has changed.
  bool Run(const Instruction& instruction, Block& block, Warp& warp,
           LaneMask lanes, int scramble);

 private:
  char* Reach(const Instruction& instruction, Block& block, uint64_t address,
              uint64_t bytes);
  void Count(const Instruction& instruction, Warp& warp, int lane,
             uint64_t address, int bytes);

  std::vector<char> parameters_;
  std::vector<Extent> shared_;
  Allocation recent_;
  std::unordered_map<uint64_t, int64_t> atomics_by_address_;
};

}  // namespace stand_in

#endif  // TESTS_STAND_IN_PTX_ACCESSES_H_
