// TensorFlow's strings. A long one keeps its bytes on the heap, outside the
// tensor's allocation, and TensorFlow crashes if there is no room for them.

#ifndef KERNELS_OPS_STRINGS_H_
#define KERNELS_OPS_STRINGS_H_

#include <cstdint>

#include "kernels/core/keys.h"

namespace tf_unique::ops {

// Its `assign` takes a new, empty string, and may throw std::bad_alloc.
extern const StringAccess kTensorStrings;

// Throws std::bad_alloc if so many copies of `string` cannot fit. The system
// refuses one huge request, but would grant many small ones until it had to end
// the process.
void RequireRoomForCopies(const void* string, int64_t copies);

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_STRINGS_H_
