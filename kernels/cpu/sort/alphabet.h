// A few codes, the letters, by which any code gets a 4-bit symbol of the same
// order. A letter's symbol is odd, and the codes between two letters share one:
//
//   code    0..9   10 (letter)   11..19   20 (letter)   21..
//   symbol   0      1             2        3             4

#ifndef KERNELS_CPU_SORT_ALPHABET_H_
#define KERNELS_CPU_SORT_ALPHABET_H_

#include <algorithm>
#include <cstdint>

#include "kernels/core/portability.h"

namespace tf_unique::cpu {

class Alphabet {
 public:
  static constexpr int kSymbolsPerWord = 16;

  // Makes `code` a letter. Returns false if there is no room for it.
  bool Add(uint64_t code) {
    if (std::count(letters_, letters_ + size_, code) > 0) return true;
    if (size_ == kMaxLetters) return false;
    letters_[size_++] = code;
    return true;
  }

  // The symbols of `code(0)` to `code(count - 1)`, first highest, as if zeros
  // followed. They end after one that is no letter, as later codes cannot then
  // decide the order.
  template <typename CodeAt>
  uint64_t Spell(int count, const CodeAt& code) const {
    using Code = decltype(code(0));
    Code codes[kSymbolsPerWord] = {}, symbols[kSymbolsPerWord] = {};
    for (int i = 0; i < count; ++i) codes[i] = code(i);
    for (int l = 0; l < size_; ++l) {
      const Code letter = letters_[l];
#pragma GCC unroll 1  // Unrolled, it would not be vectorized.
      for (int i = 0; i < kSymbolsPerWord; ++i) {
        symbols[i] += (codes[i] >= letter) + (codes[i] > letter);
      }
    }
    uint64_t word = 0;
    for (const Code symbol : symbols) word = word << kSymbolBits | symbol;
    const uint64_t gaps = ~word & kLetterBits;
    return gaps == 0 ? word : word & ~LowBits(BitWidth(gaps) - 1);
  }

  static int LettersIn(uint64_t word) {
    return __builtin_popcountll(word & kLetterBits);
  }

 private:
  static constexpr int kSymbolBits = 4;
  static constexpr int kMaxLetters = 7;
  static constexpr uint64_t kLetterBits = 0x1111111111111111;

  uint64_t letters_[kMaxLetters] = {};
  int size_ = 0;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_SORT_ALPHABET_H_
