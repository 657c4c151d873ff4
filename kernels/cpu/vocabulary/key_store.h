// A vocabulary's keys by id, with the bits of their first occurrences.
//
//   numbers   [ 7 5 9 ]             an array for each column
//   strings   [ view view view ]    which point into chunks that never move
//   chunks    [ "ab" "cde" ] [ "f" ... ]

#ifndef KERNELS_CPU_VOCABULARY_KEY_STORE_H_
#define KERNELS_CPU_VOCABULARY_KEY_STORE_H_

#include <cstdint>
#include <vector>

#include "kernels/cpu/records/records.h"
#include "kernels/cpu/vocabulary/growing_array.h"

namespace tf_unique::cpu {

class KeyStore {
 public:
  // The store's memory comes from `context`.
  KeyStore(const Context& context, const Records& layout);

  // Valid until the store changes.
  const Records& records() const { return records_; }

  // Makes room for so many records in all, apart from the bytes of strings.
  void Reserve(int64_t count);

  // Appends the records of `batch` at `positions`. If it throws, it has not.
  void Append(const Records& batch, const int32_t* positions, int64_t count);

  // Writes a column to an array of the caller's numbers, or of empty strings.
  void CopyColumn(const Context& context, int column, void* to) const;
  // The same for the keys that have `ids`.
  void GatherColumn(const Context& context, int column, const int64_t* ids,
                    int64_t count, void* to) const;

 private:
  char* TakeStringBytes(int64_t bytes);

  Context context_;
  Records layout_;  // With the caller's kind of string.
  Records records_;
  std::vector<GrowingArray<char>> columns_;
  std::vector<Buffer<char>> chunks_;
  char* spare_ = nullptr;  // The unused end of a chunk.
  int64_t spare_bytes_ = 0;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_VOCABULARY_KEY_STORE_H_
