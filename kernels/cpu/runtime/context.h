// What the caller lends to a CPU call: memory and threads.

#ifndef KERNELS_CPU_RUNTIME_CONTEXT_H_
#define KERNELS_CPU_RUNTIME_CONTEXT_H_

#include <cstddef>
#include <cstdint>
#include <functional>

#include "kernels/core/memory.h"
#include "kernels/cpu/tuning.h"

namespace tf_unique::cpu {

// Runs `work` on another thread. That may be late, even after the call ends,
// and such a worker may still use its own copy of this function.
using Pool = std::function<void(std::function<void()> work)>;

// Asks for huge pages under a large array that is about to be written. Faults
// on fresh small pages can cost more than the work that fills them.
void AdviseHugePages(void* data, size_t bytes);

struct Context {
  Memory& memory;
  const Tuning& tuning;
  const Pool* pool = nullptr;
  int threads = 1;  // Includes the calling thread.

  template <typename T>
  Buffer<T> Allocate(int64_t size) const {
    Buffer<T> buffer(memory, size);
    AdviseHugePages(buffer.data(), size * sizeof(T));
    return buffer;
  }

  Context Serial() const { return {memory, tuning}; }

  // This memory, with the threads of another context.
  Context On(const Context& other) const {
    return {memory, tuning, other.pool, other.threads};
  }

  // The context for a job that is as much work as a pass over `keys` keys.
  Context For(int64_t keys) const {
    return keys < tuning.min_parallel_keys ? Serial() : *this;
  }
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RUNTIME_CONTEXT_H_
