// One word for each string or wide slice. Equal keys get equal words, and
// unequal keys nearly always get unequal ones.

#ifndef KERNELS_CPU_WORDS_KEY_HASHES_H_
#define KERNELS_CPU_WORDS_KEY_HASHES_H_

#include <cstdint>

#include "kernels/core/keys.h"
#include "kernels/cpu/runtime/context.h"
#include "kernels/cpu/words/string_blocks.h"

namespace tf_unique::cpu {

// Writes the words, keeping the bits `mask` of each hash. Returns whether any
// word is a hash.
bool HashKeys(const Context& context, const Keys& keys, uint64_t seed,
              uint64_t mask, uint64_t* words);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_WORDS_KEY_HASHES_H_
