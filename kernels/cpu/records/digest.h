// A form of keys, and a hash of it, that are the same in every process and
// release. Checkpoints hold both, and workers agree by the hash, so neither
// ever changes.

#ifndef KERNELS_CPU_RECORDS_DIGEST_H_
#define KERNELS_CPU_RECORDS_DIGEST_H_

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "kernels/cpu/records/column.h"
#include "kernels/cpu/runtime/context.h"

namespace tf_unique::cpu {

using Digest = std::array<uint64_t, 2>;

// Appends the code of each number of a key, or for each string its length in 8
// bytes and then its bytes. Returns whether the key has a NaN.
bool AppendKey(const Column& column, int64_t key, std::string& to);

// Austin Appleby's MurmurHash3_x64_128, with the seed 0.
Digest MurmurHash3(std::string_view bytes);

// Hashes each record: for each column AppendKey(), and then the number of those
// bytes in 8 more. `nans` gets NaN for a record that has one, or else 0.
void DigestRecords(const Context& context, const Records& records,
                   Digest* digests, float* nans);

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RECORDS_DIGEST_H_
