#include <algorithm>
#include <cstring>
#include <type_traits>

#include "kernels/cpu/outputs/outputs.h"
#include "kernels/cpu/runtime/key_pieces.h"
#include "kernels/cpu/words/byte_hash.h"

namespace tf_unique::cpu {
namespace {

// Calls `copy(to, from)` for the run of `run_bytes` that each of the first
// `count` groups has in each row of the outer axis. A row of `y` has `room`
// runs.
template <typename Size, typename Copy>
void CopyRuns(const Context& context, const Keys& keys, const int32_t* first,
              int64_t count, int64_t room, char* y, Size run_bytes,
              const Copy& copy) {
  const auto copy_row = [=](int64_t outer, int64_t begin, int64_t end) {
    const char* __restrict from = keys.Address(outer * keys.count * keys.inner);
    char* __restrict to = y + outer * room * run_bytes;
#pragma GCC unroll 4
    for (int64_t i = begin; i < end; ++i) {
      copy(to + i * run_bytes, from + first[i] * run_bytes);
    }
  };
  if (keys.outer >= kTasksPerThread * context.threads && !AreThin(keys)) {
    // With enough rows, each thread takes whole ones, and writes in order.
    const int64_t work = std::max<int64_t>(count * (1 + run_bytes / 32), 1);
    return ForEachPiece(context.For(keys.outer * work), keys.outer,
                        DivideUp(4 * context.tuning.task_keys, work),
                        [=](int64_t begin, int64_t end) {
                          for (int64_t outer = begin; outer < end; ++outer) {
                            copy_row(outer, 0, count);
                          }
                        });
  }
  ForEachKeyPiece(context, keys, count, 1, [=](int64_t begin, int64_t end) {
    if (AreThin(keys)) {
      const int64_t from_stride = keys.count * run_bytes,
                    to_stride = room * run_bytes;
      for (int64_t outer = 0; outer < keys.outer; outer += kThinRows) {
        const int64_t stop = std::min(keys.outer, outer + kThinRows);
        for (int64_t i = begin; i < end; ++i) {
          const char* from = keys.Address(0) + first[i] * run_bytes;
          for (int64_t row = outer; row < stop; ++row) {
            copy(y + i * run_bytes + row * to_stride, from + row * from_stride);
          }
        }
      }
      return;
    }
    for (int64_t outer = 0; outer < keys.outer; ++outer) {
      copy_row(outer, begin, end);
    }
  });
}

// A size that the compiler knows turns memcpy into one move.
template <int64_t kBytes>
using Fixed = std::integral_constant<int64_t, kBytes>;

// A string's object has to arrive before its bytes can be fetched.
void CopyStrings(const Context& context, const Keys& keys, const int32_t* first,
                 int64_t count, int64_t room, char* y) {
  ForEachKeyPiece(context, keys, count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t outer = 0; outer < keys.outer; ++outer) {
      const auto offset = [&](int64_t i) {
        return (outer * keys.count + first[std::min(i, end - 1)]) * keys.inner;
      };
      char* to = y + (outer * room + begin) * keys.inner * keys.part_bytes;
      for (int64_t i = begin; i < end; ++i) {
        __builtin_prefetch(keys.Address(offset(i + 2 * kLookAhead)));
        Prefetch(keys.String(offset(i + kLookAhead)));
        for (int64_t part = 0; part < keys.inner;
             ++part, to += keys.part_bytes) {
          keys.strings.assign(to, keys.String(offset(i) + part));
        }
      }
    }
  });
}

void CopyKeys(const Context& context, const Keys& keys, const int32_t* first,
              int64_t count, int64_t room, char* y) {
  const int64_t bytes = keys.inner * keys.part_bytes;
  if (keys.kind == Kind::kString)
    return CopyStrings(context, keys, first, count, room, y);
  const auto copy = [&](auto size) {
    CopyRuns(
        context, keys, first, count, room, y, size,
        [size](char* to, const char* from) { std::memcpy(to, from, size); });
  };
  if (bytes == 1) return copy(Fixed<1>());
  if (bytes == 2) return copy(Fixed<2>());
  if (bytes == 4) return copy(Fixed<4>());
  if (bytes == 8) return copy(Fixed<8>());
  if (bytes == 12) return copy(Fixed<12>());
  if (bytes == 16) return copy(Fixed<16>());
  copy(bytes);
}

void Pad(const Keys& keys, const void* fill, char* begin, char* end) {
  const int bytes = keys.element_bytes();
  if (keys.kind == Kind::kString) {
    const std::string_view string = fill ? keys.strings.view(fill) : "";
    for (; begin < end; begin += bytes) keys.strings.assign(begin, string);
  } else if (fill == nullptr) {
    std::fill(begin, end, 0);
  } else {
    // What is already filled is the source of the next, twice as long, copy.
    std::memcpy(begin, fill, bytes);
    for (int64_t done = bytes; done < end - begin; done *= 2) {
      std::memcpy(begin + done, begin, std::min(done, end - begin - done));
    }
  }
}

}  // namespace

void WriteY(const Context& context, const Keys& keys, const int32_t* first,
            int64_t groups, const void* fill, int64_t length,
            const Results& results) {
  if (results.y == nullptr || keys.parts_per_key() == 0 || length == 0) return;
  char* bytes = static_cast<char*>(results.y);
  const int64_t room = length + results.y_padding;
  const int64_t run_bytes = keys.inner * keys.part_bytes;
  AdviseHugePages(bytes, keys.outer * length * run_bytes);
  const int64_t kept = std::min(groups, length);
  CopyKeys(context, keys, first, kept, room, bytes);
  ForEachKeyPiece(context, keys, length - kept, 1,
                  [&](int64_t begin, int64_t end) {
                    for (int64_t outer = 0; outer < keys.outer; ++outer) {
                      char* padding = bytes + (outer * room + kept) * run_bytes;
                      Pad(keys, fill, padding + begin * run_bytes,
                          padding + end * run_bytes);
                    }
                  });
}

}  // namespace tf_unique::cpu
