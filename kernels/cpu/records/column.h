// One column of records. Its keys have one length, or are runs of values:
//
//   values  [ 6 2 6 6 2 ]
//   splits  [ 0 2 2 3 5 ]   keys [6, 2], [], [6] and [6, 2]
//
// A ragged row, an Arrow list and an Arrow string are all runs.

#ifndef KERNELS_CPU_RECORDS_COLUMN_H_
#define KERNELS_CPU_RECORDS_COLUMN_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/core/keys.h"
#include "kernels/core/segments.h"

namespace tf_unique::cpu {

// `outer` is 1. For runs, `count` is their number, and `inner` the parts of one
// value.
struct Column : Keys {
  Column(const Keys& keys = {}) : Keys(keys) {}

  // The parts of a key as they lie in memory. A string's part is its object.
  std::string_view Bytes(int64_t key) const {
    if (runs != nullptr) return runs[key];
    const int64_t begin = has_runs ? splits.Start(key) : key;
    const int64_t end = has_runs ? splits.Start(key + 1) : key + 1;
    return {Address(begin * inner),
            static_cast<size_t>((end - begin) * inner * part_bytes)};
  }

  // Calls `visit(string)` for each part in some Bytes() of strings.
  template <typename Visit>
  void ForEachString(std::string_view bytes, const Visit& visit) const {
    for (size_t at = 0; at < bytes.size(); at += part_bytes) {
      visit(strings.view(bytes.data() + at));
    }
  }

  // Whether keys are equal just when their bytes are.
  bool is_plain_bytes() const {
    return kind == Kind::kSigned || kind == Kind::kUnsigned;
  }

  bool has_runs = false;
  Segments splits;                         // Where the runs lie in `data`.
  const std::string_view* runs = nullptr;  // Or the Bytes() of each.
};

// At least one column. All have one `count`.
using Records = std::vector<Column>;

// The codes of some Bytes() of the numbers that `codes` reads.
template <typename Codes>
struct RunCodes {
  using Code = typename Codes::Code;

  RunCodes(const Codes& codes, std::string_view bytes)
      : at(codes.Over(reinterpret_cast<const Code*>(bytes.data()))),
        size(bytes.size() / sizeof(Code)) {}

  Codes at;
  int64_t size;
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RECORDS_COLUMN_H_
