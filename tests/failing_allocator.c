// Preloaded, this fails one of the aligned allocations that tensors and scratch
// memory come from.

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>

// The allocation that finds 0 here fails.
atomic_long allocations_until_failure = -1;

void* aligned_alloc(size_t alignment, size_t bytes) {
  // Only TensorFlow's allocator asks for whole cache lines and checks for null.
  if (alignment == 64 && allocations_until_failure >= 0 &&
      allocations_until_failure-- == 0) {
    return NULL;
  }
  return memalign(alignment, bytes);
}

int posix_memalign(void** data, size_t alignment, size_t bytes) {
  void* block = aligned_alloc(alignment, bytes);
  if (block == NULL) return ENOMEM;
  *data = block;
  return 0;
}
