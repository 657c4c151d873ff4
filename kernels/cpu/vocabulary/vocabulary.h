// Unique with a memory. After any series of Add() calls, its keys, its counts
// and the joined `idx` are those of one unique of the joined batches.
//
//   Add [7, 5, 7]  ->  idx [0, 1, 0]
//   Add [9, 5]     ->  idx [2, 1]       keys [7, 5, 9], counts [2, 2, 1]
//
// Calls from many threads act as if in some order, and those that only read run
// side by side. A call that throws leaves it as it was.

#ifndef KERNELS_CPU_VOCABULARY_VOCABULARY_H_
#define KERNELS_CPU_VOCABULARY_VOCABULARY_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "kernels/cpu/records/records.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

class Contents;

// Each call takes a context for its threads and its scratch memory, and a batch
// of up to kMaxKeys records in the vocabulary's layout.
class Vocabulary {
 public:
  struct Copies {
    std::vector<void*> keys;  // An array for each column, or none at all.
    int64_t* counts = nullptr;
  };

  // `memory` and `tuning` must outlive it. `layout` has columns with no keys.
  // `max_size` is -1 for none. A batch is read with the vocabulary's own
  // `equal_nan`, which is that of `layout` or of the last Import().
  Vocabulary(Memory& memory, const Tuning& tuning, Records layout,
             int64_t max_size);
  ~Vocabulary();

  const Records& layout() const { return layout_; }
  int64_t size() const;
  bool equal_nan() const;

  // Writes each key's id, or -1 if there was no room for it, and whether this
  // occurrence added it. `weights` may be null, for ones. Throws
  // std::invalid_argument for a negative one, and if a count or the size would
  // overflow.
  void Add(const Context& context, Records batch, const int64_t* weights,
           int64_t* idx, bool* is_first);

  // Writes each key's id, or -1.
  void IndexOf(const Context& context, Records batch, int64_t* idx) const;

  // Copies the keys and counts of `ids` to those arrays that `to` has. Throws
  // std::invalid_argument for an id that it does not hold.
  void Gather(const Context& context, const int64_t* ids, int64_t count,
              const Copies& to) const;

  // Copies one consistent state, by id, to the arrays of `allocate(size)`.
  void Export(const Context& context,
              const std::function<Copies(int64_t)>& allocate) const;

  // Replaces all that it holds. Throws std::invalid_argument unless Export()
  // could have given these.
  void Import(const Context& context, const Records& keys,
              const int64_t* counts);

 private:
  template <typename Lock>
  Lock Take() const;

  const Context persistent_context_;
  const Records layout_;
  const int64_t max_size_;
  mutable std::mutex queue_;
  mutable std::shared_mutex mutex_;
  std::unique_ptr<Contents> contents_;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_VOCABULARY_VOCABULARY_H_
