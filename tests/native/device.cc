#include "tests/native/device.h"

#include <algorithm>
#include <cstring>
#include <string>

namespace tf_unique::test {
namespace {

const StringAccess kStdStrings = {
    [](const void* string) -> std::string_view {
      return *static_cast<const std::string*>(string);
    },
    [](void* string, std::string_view value) {
      *static_cast<std::string*>(string) = value;
    }};

// Parts as the kernels see them. Every array has its exact size, so that a
// sanitizer sees each step outside it.
class PartArray {
 public:
  PartArray() = default;
  PartArray(Memory& memory, const Keys& keys, int64_t count)
      : parts_(count),
        width_(keys.kind == Kind::kString ? 0 : keys.part_bytes),
        numbers_(memory, count * width_) {}
  PartArray(Memory& memory, const Keys& keys, const std::vector<Part>& parts)
      : PartArray(memory, keys, parts.size()) {
    parts_ = parts;
    for (size_t i = 0; width_ > 0 && i < parts.size(); ++i) {
      std::memcpy(&numbers_[i * width_], parts[i].data(), width_);
    }
  }

  void* data() {
    if (width_ > 0 || parts_.empty()) return numbers_.data();
    return parts_.data();
  }

  std::vector<Part> Read() {
    for (size_t i = 0; width_ > 0 && i < parts_.size(); ++i) {
      parts_[i].assign(&numbers_[i * width_], width_);
    }
    return parts_;
  }

 private:
  std::vector<Part> parts_;
  int width_ = 0;
  Buffer<char> numbers_;
};

class IndexOutput {
 public:
  IndexArray Allocate(Memory& memory, int64_t count, bool is_int64) {
    buffer_ = Buffer<int32_t>(memory, is_int64 ? 2 * count : count);
    list_ = {count, buffer_.data(), is_int64};
    return {buffer_.data(), is_int64};
  }

  std::vector<int64_t> Read() const {
    std::vector<int64_t> list;
    for (int64_t i = 0; i < list_.count; ++i) list.push_back(list_.Start(i));
    return list;
  }

 private:
  Buffer<int32_t> buffer_;
  Rows list_;
};

}  // namespace

void* WatchedMemory::Allocate(size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (until_failure_-- == 0) {
    has_failed_ = true;
    return nullptr;
  }
  peak_ = std::max(peak_, held_ += bytes);
  return std::memset(source_.Allocate(bytes), 0xA5, bytes);
}

void WatchedMemory::Free(void* data, size_t bytes) {
  const std::lock_guard lock(mutex_);
  held_ -= bytes;
  source_.Free(data, bytes);
}

Answer RunCase(const Device& device, const Case& test, Memory& memory) {
  const Keys& keys = test.keys;
  WatchedMemory arrays(device.memory);
  PartArray input(arrays, keys, test.parts);
  PartArray fill(arrays, keys, test.fill);
  PartArray values;
  IndexOutput inverse, first, counts, splits;
  const std::vector<int32_t> narrow_splits(test.splits.begin(),
                                           test.splits.end());
  Request request;
  request.keys = keys;
  request.keys.data = input.data();
  request.keys.strings = kStdStrings;
  request.scope = test.scope;
  request.algorithm = test.algorithm;
  request.sorted = test.sorted;
  request.size = test.size;
  request.fill = fill.data();
  request.wants_counts = test.wants_counts;
  request.inverse = inverse.Allocate(arrays, test.wants_inverse * keys.count,
                                     test.indices_are_int64);
  if (test.scope == Scope::kRows) {
    Rows& rows = request.rows;
    rows.count = test.splits.size() - 1;
    rows.splits_are_int64 = test.splits_are_int64;
    if (test.has_even_rows) {
      rows.even_length = rows.count > 0 ? test.splits[1] : 0;
    } else if (test.splits_are_int64) {
      rows.splits = test.splits.data();
    } else {
      rows.splits = narrow_splits.data();
    }
    request.result_splits =
        splits.Allocate(arrays, rows.count + 1, test.splits_are_int64);
  }
  request.allocate_results = [&](int64_t length) {
    const bool wide = test.indices_are_int64;
    values = PartArray(memory, keys, length * keys.parts_per_key());
    return Results{values.data(),
                   first.Allocate(memory, test.wants_first * length, wide),
                   counts.Allocate(memory, test.wants_counts * length, wide)};
  };
  device.run(request, test, memory);
  return {values.Read(), inverse.Read(), first.Read(), counts.Read(),
          splits.Read()};
}

}  // namespace tf_unique::test
