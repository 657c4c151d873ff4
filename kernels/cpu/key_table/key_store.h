// A table's keys by id, with the bits of their first occurrences.
//
//   numbers         [ 7 5 9 ]             an array for each column
//   strings, runs   [ view view view ]    which point into slabs
//   slabs          [ "ab" "cde" ] [ "f" ... ]       which never move
//
// A run of strings is an array of views in a slab.

#ifndef KERNELS_CPU_KEY_TABLE_KEY_STORE_H_
#define KERNELS_CPU_KEY_TABLE_KEY_STORE_H_

#include <cstdint>
#include <vector>

#include "kernels/cpu/key_table/growing_array.h"
#include "kernels/cpu/records/records.h"

namespace tf_unique::cpu {

// Its memory comes from the `context` of each call.
class KeyStore {
 public:
  explicit KeyStore(const Records& layout);

  // Valid until the store changes.
  const Records& records() const { return records_; }

  // Makes room for so many records in all, apart from what goes into slabs.
  void Reserve(const Context& context, int64_t count);

  // Appends the records of `batch` at `positions`. If it throws, none is added.
  void Append(const Context& context, const Records& batch,
              const int32_t* positions, int64_t count);

 private:
  char* TakeBytes(const Context& context, int64_t bytes);

  Records records_;
  std::vector<GrowingArray<char>> columns_;
  std::vector<Buffer<char>> slabs_;
  char* spare_ = nullptr;  // The unused end of a slab.
  int64_t spare_bytes_ = 0;
};

// Writes the keys of `held` that have `ids`, or with null the first `count`, to
// an array of numbers, or of empty strings like those of `layout`. Not for
// runs.
void CopyKeys(const Context& context, const Column& held, const Keys& layout,
              const int64_t* ids, int64_t count, void* to);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_KEY_TABLE_KEY_STORE_H_
