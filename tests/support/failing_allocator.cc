// Preloaded, this fails one allocation: of a tensor or of scratch memory, or
// any that the op library makes for itself.

#include <malloc.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <new>

extern "C" {

// The allocation that finds 0 here fails.
std::atomic<long> allocations_until_failure{-1};

// The addresses of the op library.
uintptr_t library_range[2];

void* __libc_malloc(size_t bytes);

int HeapBytes() {
  const auto heap = mallinfo();
  return heap.uordblks + heap.hblkhd;
}
}

namespace {

bool IsArmed() { return allocations_until_failure >= 0; }

bool FailsNow() { return allocations_until_failure-- == 0; }

bool FailsFor(void* caller) {
  const auto address = reinterpret_cast<uintptr_t>(caller);
  return library_range[0] <= address && address < library_range[1] &&
         IsArmed() && FailsNow();
}

}  // namespace

void* malloc(size_t bytes) noexcept {
  return FailsFor(__builtin_return_address(0)) ? nullptr : __libc_malloc(bytes);
}

void* operator new(size_t bytes) {
  void* block =
      FailsFor(__builtin_return_address(0)) ? nullptr : __libc_malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

// Aligned `new` ends here too. Only TensorFlow's allocator and the kernels ask
// for whole cache lines.
void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  if (alignment == 64 && IsArmed() && FailsNow()) return nullptr;
  return memalign(alignment, bytes);
}

int posix_memalign(void** data, size_t alignment, size_t bytes) noexcept {
  void* block = aligned_alloc(alignment, bytes);
  if (block == nullptr) return ENOMEM;
  *data = block;
  return 0;
}
