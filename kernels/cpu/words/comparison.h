// Compares strings and wide slices in full.

#ifndef KERNELS_CPU_WORDS_COMPARISON_H_
#define KERNELS_CPU_WORDS_COMPARISON_H_

#include <cstdint>

#include "kernels/core/keys.h"
#include "kernels/cpu/groups.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

// Whether each key equals the first of its group, which was found from the
// `words` of HashKeys(). `chosen` may limit the check to some strings.
bool GroupsAreExact(const Context& context, const Keys& keys,
                    const uint64_t* words, const Marks* chosen,
                    const Groups& groups, const int32_t* idx);

// Marks the first key, and each that differs from the one before it.
Marks MarkChanges(const Context& context, const Keys& keys);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_WORDS_COMPARISON_H_
