// Reads keys of any length, pass by pass, as words that compare as they do.
//
// A plain pass reads the next word of each key. That is as many whole codes as
// fit, or 7 bytes of a string and then how many are left, up to 8, which puts a
// prefix before its extensions.
//
// Slices of a few values, such as zeros and ones, would take many such passes.
// An alphabet pass reads 16 of their numbers at once (alphabet.h).
//
// Long shared prefixes would take many too. A pivot pass reads each key up to
// where it first differs from one of them, the pivot. Its word is the number of
// steps to there, inverted if the key is the greater:
//
//   key    aa   aba   abc (pivot)   abd   b
//   word    1     2     4            ~2  ~0

#ifndef KERNELS_CPU_SORT_PASSES_H_
#define KERNELS_CPU_SORT_PASSES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "kernels/core/keys.h"
#include "kernels/cpu/sort/alphabet.h"
#include "kernels/cpu/sort/radix_sort.h"
#include "kernels/cpu/tuning.h"

namespace tf_unique::cpu {

// A place in a key. A step is one number, or a string's byte or end.
struct Depth {
  int64_t part = 0;
  size_t byte = 0;  // Within a string.
  // Only a plain pass is sure to advance, so one follows any that may not have.
  bool needs_plain_pass = false;
};

// At most one of the options is set.
struct Pass {
  Depth depth;
  std::optional<Alphabet> alphabet;
  std::optional<int32_t> pivot;  // An entry's item.
};

class PassReader {
 public:
  // An entry's item stands for the key at `positions[item]`.
  PassReader(const Tuning& tuning, const Keys& keys, const int32_t* positions)
      : tuning_(tuning), keys_(keys), positions_(positions) {}

  // The pass that suits two or more entries whose keys are equal up to `depth`.
  Pass ChoosePass(Depth depth, const Entry* entries, int64_t count) const;

  // Sets the entries' words.
  void Read(const Pass& pass, Entry* entries, int64_t count) const;

  // The depth from which to compare the keys that tie with `entry`.
  Depth After(const Pass& pass, const Entry& entry) const;

  bool IsEnd(Depth depth) const { return depth.part >= keys_.parts_per_key(); }

  // Whether a plain pass at `depth` reads every key to its end.
  bool IsLastWord(Depth depth) const {
    return !has_strings() && IsEnd({depth.part + parts_per_word()});
  }

 private:
  bool has_strings() const { return keys_.kind == Kind::kString; }
  int parts_per_word() const { return 8 / keys_.part_bytes; }

  std::string_view Rest(Depth depth, int32_t item) const {
    return keys_.String(keys_.Offset(positions_[item], depth.part))
        .substr(depth.byte);
  }

  int PartsToSpell(Depth depth) const {
    return std::min<int64_t>(keys_.parts_per_key() - depth.part,
                             Alphabet::kSymbolsPerWord);
  }

  std::optional<Alphabet> SampleAlphabet(Depth depth, const Entry* entries,
                                         int64_t count) const;
  void SpellNumbers(const Pass& pass, Entry* entries, int64_t count) const;
  void ReadNumbers(Depth depth, Entry* entries, int64_t count) const;
  uint64_t ReadString(Depth depth, int32_t item) const;
  void CompareNumbers(const Pass& pass, Entry* entries, int64_t count) const;
  uint64_t CompareStrings(const Pass& pass, int32_t item) const;

  const Tuning& tuning_;
  const Keys& keys_;
  const int32_t* positions_;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_SORT_PASSES_H_
