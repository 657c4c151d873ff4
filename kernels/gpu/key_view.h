// Whole keys as one thread sees them, together with their rows.

#ifndef KERNELS_GPU_KEY_VIEW_H_
#define KERNELS_GPU_KEY_VIEW_H_

#include <cstdint>

#include "kernels/core/codes.h"
#include "kernels/core/request.h"

namespace tf_unique::gpu {

// For a call by rows, the row acts as the first part of each key.
struct KeyView {
  Keys keys;
  Rows rows;  // On the device. There are none unless the call is by rows.

  TFU_HOST_DEVICE bool has_rows() const { return rows.count > 0; }

  // Where the row of a key starts, which also identifies the row.
  TFU_HOST_DEVICE int64_t RowStart(int64_t key) const {
    if (!has_rows()) return 0;
    if (rows.splits == nullptr) return key - key % rows.even_length;
    return rows.Start(rows.FirstFrom(key + 1) - 1);
  }

  // Whether two keys differ in the parts `first`, `first + step`, and so on.
  TFU_HOST_DEVICE bool Differ(int64_t a, int64_t b, int64_t first = 0,
                              int64_t step = 1) const {
    if (RowStart(a) != RowStart(b)) return true;
    return WithCodes(keys, [&](auto codes) {
      bool differ = false;
      for (int64_t part = first; part < keys.parts_per_key(); part += step) {
        differ |= PartsDiffer(codes, keys.Offset(a, part), keys.Offset(b, part),
                              keys.equal_nan);
      }
      return differ;
    });
  }

  // A merge sort calls this in hundreds of places. Inlined there, it takes nvcc
  // many minutes and gigabytes.
  TFU_NOINLINE TFU_HOST_DEVICE bool Less(int64_t a, int64_t b) const {
    if (RowStart(a) != RowStart(b)) return a < b;
    return WithCodes(keys, [&](auto codes) {
      for (int64_t part = 0; part < keys.parts_per_key(); ++part) {
        const auto left = codes[keys.Offset(a, part)];
        const auto right = codes[keys.Offset(b, part)];
        if (left != right) return left < right;
      }
      return false;
    });
  }
};

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_KEY_VIEW_H_
