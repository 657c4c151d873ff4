#include "kernels/cpu/key_table/key_store.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <numeric>
#include <string_view>
#include <utility>

#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {
namespace {

// Small appends share a slab, whose size grows with the number of keys.
constexpr int64_t kSharedSlabBytesAKey = 2;
constexpr int64_t kFewestSharedSlabBytes = 256;
constexpr int64_t kFewestCallsASlab = 8;

constexpr StringAccess kViews = {[](const void* view) {
  return *static_cast<const std::string_view*>(view);
}};

int64_t RowBytes(const Keys& column) {
  return column.inner * column.part_bytes;
}

int64_t EntryBytes(const Column& column) {
  return column.has_runs ? sizeof(std::string_view) : RowBytes(column);
}

// Calls `visit(string)` for each part of the keys at `positions`.
template <typename Visit>
void ForEachString(const Keys& column, const int64_t* positions, int64_t count,
                   const Visit& visit) {
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t j = 0; j < column.inner; ++j) {
      visit(column.String(positions[i] * column.inner + j));
    }
  }
}

template <typename Position>
void GatherNumbers(const Keys& column, const Position* positions, int64_t count,
                   char* to) {
  const auto gather = [&, from = column.Address(0)](int64_t bytes) {
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(to + i * bytes, from + positions[i] * bytes, bytes);
    }
  };
  // With a constant size, a copy is one instruction.
  const int64_t bytes = RowBytes(column);
  if (bytes == 8) return gather(8);
  if (bytes == 4) return gather(4);
  if (bytes > 0) gather(bytes);
}

// What a run takes in a slab, apart from the bytes of its strings.
int64_t HeldBytes(const Column& column, std::string_view run) {
  if (column.kind != Kind::kString) return run.size();
  return run.size() / column.part_bytes * sizeof(std::string_view);
}

// The runs of a column start at a multiple of this, as they hold numbers.
constexpr int64_t kRunAlignment = alignof(uint64_t);

struct SlabBytes {
  int64_t runs = 0;
  int64_t strings = 0;
};

SlabBytes BytesFor(const Column& column, const int32_t* positions,
                   int64_t count) {
  SlabBytes bytes;
  const bool is_text = column.kind == Kind::kString;
  for (int64_t i = 0; (is_text || column.has_runs) && i < count; ++i) {
    const std::string_view key = column.Bytes(positions[i]);
    if (column.has_runs) bytes.runs += HeldBytes(column, key);
    if (!is_text) continue;
    column.ForEachString(
        key, [&](std::string_view text) { bytes.strings += text.size(); });
  }
  return bytes;
}

// Returns a view of the copy, and moves `next` past it.
std::string_view CopyTo(char*& next, std::string_view bytes) {
  const size_t size = bytes.copy(next, bytes.size());
  return {std::exchange(next, next + size), size};
}

// Writes a view of each string of `key` to `next_view`, which moves on too.
void CopyStrings(const Column& column, std::string_view key, char*& next_view,
                 char*& next_byte) {
  column.ForEachString(key, [&](std::string_view text) {
    new (next_view) std::string_view(CopyTo(next_byte, text));
    next_view += sizeof(std::string_view);
  });
}

}  // namespace

KeyStore::KeyStore(const Records& layout)
    : records_(layout), columns_(layout.size()) {
  for (Column& column : records_) {
    column.data = nullptr;
    column.count = 0;
    column.splits = {};
    if (column.kind != Kind::kString) continue;
    column.part_bytes = sizeof(std::string_view);
    column.strings = kViews;
  }
}

void KeyStore::Reserve(const Context& context, int64_t count) {
  for (size_t c = 0; c < records_.size(); ++c) {
    Column& column = records_[c];
    const int64_t bytes = EntryBytes(column);
    columns_[c].Reserve(context, column.count * bytes, count * bytes);
    column.data = columns_[c].data();
    if (!column.has_runs) continue;
    column.runs = static_cast<const std::string_view*>(column.data);
  }
}

void KeyStore::Append(const Context& context, const Records& batch,
                      const int32_t* positions, int64_t count) {
  if (count == 0) return;
  Reserve(context, records_[0].count + count);
  SlabBytes total;
  for (const Column& column : batch) {
    const SlabBytes bytes = BytesFor(column, positions, count);
    total.runs += column.has_runs ? bytes.runs + kRunAlignment - 1 : 0;
    total.strings += bytes.strings;
  }
  char* next_run = TakeBytes(context, total.runs + total.strings);
  char* next_byte = next_run + total.runs;

  for (size_t c = 0; c < records_.size(); ++c) {
    const Column& column = batch[c];
    char* to = columns_[c].data() + records_[c].count * EntryBytes(records_[c]);
    records_[c].count += count;
    if (column.has_runs) {
      next_run += -reinterpret_cast<uintptr_t>(next_run) % kRunAlignment;
      for (int64_t i = 0; i < count; ++i) {
        const std::string_view run = column.Bytes(positions[i]);
        new (to + i * sizeof run)
            std::string_view(next_run, HeldBytes(column, run));
        if (column.kind == Kind::kString) {
          CopyStrings(column, run, next_run, next_byte);
        } else {
          CopyTo(next_run, run);
        }
      }
    } else if (column.kind == Kind::kString) {
      for (int64_t i = 0; i < count; ++i) {
        CopyStrings(column, column.Bytes(positions[i]), to, next_byte);
      }
    } else {
      ForEachRange(context, count, [&, to](int64_t begin, int64_t end) {
        GatherNumbers(column, positions + begin, end - begin,
                      to + begin * RowBytes(column));
      });
    }
  }
}

char* KeyStore::TakeBytes(const Context& context, int64_t bytes) {
  if (bytes > spare_bytes_) {
    const int64_t shared_bytes = std::max(
        kFewestSharedSlabBytes, kSharedSlabBytesAKey * records_[0].count);
    const bool is_shared = bytes * kFewestCallsASlab <= shared_bytes;
    slabs_.push_back(context.Allocate<char>(is_shared ? shared_bytes : bytes));
    if (!is_shared) return slabs_.back().data();
    spare_ = slabs_.back().data();
    spare_bytes_ = shared_bytes;
  }
  spare_bytes_ -= bytes;
  return std::exchange(spare_, spare_ + bytes);
}

void CopyKeys(const Context& context, const Column& held, const Keys& layout,
              const int64_t* ids, int64_t count, void* to) {
  AdviseHugePages(to, count * RowBytes(layout));
  ForEachBlock(context, count, 1, [&](int64_t start, int length) {
    char* next = static_cast<char*>(to) + start * RowBytes(layout);
    int64_t in_order[kBlockKeys];
    if (ids == nullptr) std::iota(in_order, in_order + length, start);
    const int64_t* block = ids == nullptr ? in_order : ids + start;
    if (held.kind != Kind::kString) {
      return GatherNumbers(held, block, length, next);
    }
    // The strings are random reads, so prefetch them.
    ForEachString(held, block, length, [](std::string_view text) {
      __builtin_prefetch(text.data());
    });
    ForEachString(held, block, length, [&](std::string_view text) {
      layout.strings.assign(next, text);
      next += layout.part_bytes;
    });
  });
}

}  // namespace tf_unique::cpu
