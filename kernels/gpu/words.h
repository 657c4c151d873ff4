// Every key as one word, so that each path is written only once.
//
// Elements are read in place, narrow slices are packed, and wide ones hashed.
// Exact words put all NaNs together; the pipeline parts them afterwards.

#ifndef KERNELS_GPU_WORDS_H_
#define KERNELS_GPU_WORDS_H_

#include <cstdint>

#include "kernels/core/memory.h"
#include "kernels/core/packing.h"
#include "kernels/gpu/key_view.h"
#include "kernels/gpu/wide_keys.h"

namespace tf_unique::gpu {

struct Words {
  Keys source;  // One part for each key.
  uint64_t base = 0;
  uint64_t max_word = UINT64_MAX;
  bool are_exact = true;  // If so, they are also ordered as the keys are.

  TFU_HOST_DEVICE uint64_t operator[](int64_t i) const {
    return WithCodes(source,
                     [&](auto codes) -> uint64_t { return codes[i] - base; });
  }
  int64_t count() const { return source.count; }
};

// Waits for the device.
template <typename Backend>
Range MeasureRange(const Backend& backend, Keys keys) {
  const Buffer<Range> range(backend.memory, 1);
  backend.Reduce(
      keys.total_parts(),
      [=] TFU_HOST_DEVICE(int64_t offset) {
        const uint64_t code = Words{keys}[offset];
        return Range{code, code};
      },
      [] TFU_HOST_DEVICE(Range a, Range b) { return a.Join(b); }, Range{},
      range.data());
  return backend.Download(range.data());
}

template <typename Backend>
void PackKeys(const Backend& backend, KeyView view, Packing packing,
              uint64_t* words) {
  backend.ForEach(view.keys.count, [=] TFU_HOST_DEVICE(int64_t key) {
    words[key] = WithCodes(view.keys, [&](auto codes) {
      uint64_t word = view.RowStart(key);
      for (int64_t part = 0; part < view.keys.parts_per_key(); ++part) {
        word = packing.Append(word, codes[view.keys.Offset(key, part)]);
      }
      return word;
    });
  });
}

// `storage` receives the array that the words lie in, if they need one.
template <typename Backend>
Words MakeWords(const Backend& backend, const KeyView& view, bool may_wait,
                Buffer<uint64_t>& storage) {
  const Keys& keys = view.keys;
  const bool range_may_pay =
      keys.is_integer() && keys.parts_per_key() <= Packing::kMaxParts &&
      keys.total_parts() >= backend.tuning.min_inspected_parts;
  const Range codes =
      may_wait && range_may_pay ? MeasureRange(backend, keys) : FullRange(keys);
  if (keys.parts_per_key() == 1 && !view.has_rows()) {
    return {keys, codes.low, codes.span()};
  }

  storage = Buffer<uint64_t>(backend.memory, keys.count);
  Words words{{storage.data(), Kind::kUnsigned, 8, 1, keys.count}};
  const Packing packing(keys, codes);
  const int row_bits = view.has_rows() ? BitWidth(keys.count - 1) : 0;
  words.are_exact = packing.fits() && row_bits + packing.word_bits() <= 64;
  if (words.are_exact) {
    PackKeys(backend, view, packing, storage.data());
    words.max_word = LowBits(row_bits + packing.word_bits());
  } else {
    HashKeys(backend, view, storage.data());
  }
  return words;
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_WORDS_H_
