#include <algorithm>
#include <cstring>

#include "kernels/cpu/key_pieces.h"
#include "kernels/cpu/outputs.h"

namespace tf_unique::cpu {
namespace {

// Calls `copy(to, from)` for the run of `keys.inner` parts that each of the
// first `count` groups has in each row of the outer axis.
template <typename Copy>
void CopyRuns(const Context& context, const Keys& keys, const int32_t* first,
              int64_t count, int64_t length, char* values, const Copy& copy) {
  const int64_t run_bytes = keys.inner * keys.part_bytes;
  ForEachKeyPiece(context, keys, count, 1, [=](int64_t begin, int64_t end) {
    for (int64_t outer = 0; outer < keys.outer; ++outer) {
      const char* from = keys.Address(outer * keys.count * keys.inner);
      char* to = values + outer * length * run_bytes;
      for (int64_t i = begin; i < end; ++i) {
        copy(to + i * run_bytes, from + first[i] * run_bytes);
      }
    }
  });
}

template <size_t kBytes>
struct CopyFixed {
  void operator()(char* to, const char* from) const {
    std::memcpy(to, from, kBytes);
  }
};

void CopyKeys(const Context& context, const Keys& keys, const int32_t* first,
              int64_t count, int64_t length, char* values) {
  const auto copy_with = [&](const auto& copy) {
    CopyRuns(context, keys, first, count, length, values, copy);
  };
  const int64_t bytes = keys.inner * keys.part_bytes;
  if (keys.kind == Kind::kString) {
    return copy_with([&](char* to, const char* from) {
      for (int64_t b = 0; b < bytes; b += keys.part_bytes) {
        keys.strings.assign(to + b, keys.strings.view(from + b));
      }
    });
  }
  switch (bytes) {
    case 1:
      return copy_with(CopyFixed<1>());
    case 2:
      return copy_with(CopyFixed<2>());
    case 4:
      return copy_with(CopyFixed<4>());
    case 8:
      return copy_with(CopyFixed<8>());
    case 16:
      return copy_with(CopyFixed<16>());
    default:
      return copy_with(
          [=](char* to, const char* from) { std::memcpy(to, from, bytes); });
  }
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

void WriteValues(const Context& context, const Keys& keys, const Groups& groups,
                 const void* fill, int64_t length, void* values) {
  if (keys.parts_per_key() == 0 || length == 0) return;
  char* bytes = static_cast<char*>(values);
  const int64_t run_bytes = keys.inner * keys.part_bytes;
  AdviseHugePages(bytes, keys.outer * length * run_bytes);
  const int64_t kept = std::min(groups.count, length);
  CopyKeys(context, keys, groups.first.data(), kept, length, bytes);
  ForEachKeyPiece(
      context, keys, length - kept, 1, [&](int64_t begin, int64_t end) {
        for (int64_t outer = 0; outer < keys.outer; ++outer) {
          char* padding = bytes + (outer * length + kept) * run_bytes;
          Pad(keys, fill, padding + begin * run_bytes,
              padding + end * run_bytes);
        }
      });
}

}  // namespace tf_unique::cpu
