#include "kernels/cpu/vocabulary/key_store.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>

#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {
namespace {

// Calls that bring few bytes share a chunk, which grows with the vocabulary.
constexpr int64_t kSharedChunkBytesAKey = 2;
constexpr int64_t kFewestSharedChunkBytes = 256;
constexpr int64_t kFewestCallsAChunk = 8;

constexpr StringAccess kViews = {[](const void* view) {
  return *static_cast<const std::string_view*>(view);
}};

int64_t RowBytes(const Keys& column) {
  return column.inner * column.part_bytes;
}

// Calls `visit(string)` for each part of the keys at `positions`.
template <typename Position, typename Visit>
void ForEachString(const Keys& column, const Position* positions, int64_t count,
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

}  // namespace

KeyStore::KeyStore(const Context& context, const Records& layout)
    : context_(context),
      layout_(layout),
      records_(layout),
      columns_(layout.size()) {
  for (Keys& column : records_) {
    column.data = nullptr;
    column.count = 0;
    if (column.kind != Kind::kString) continue;
    column.part_bytes = sizeof(std::string_view);
    column.strings = kViews;
  }
}

void KeyStore::Reserve(int64_t count) {
  for (size_t c = 0; c < records_.size(); ++c) {
    Keys& column = records_[c];
    const int64_t bytes = RowBytes(column);
    columns_[c].Reserve(context_, column.count * bytes, count * bytes);
    column.data = columns_[c].data();
  }
}

void KeyStore::Append(const Records& batch, const int32_t* positions,
                      int64_t count) {
  Reserve(records_[0].count + count);
  int64_t string_bytes = 0;
  for (const Keys& column : batch) {
    if (column.kind != Kind::kString) continue;
    ForEachString(column, positions, count,
                  [&](std::string_view text) { string_bytes += text.size(); });
  }
  char* next_byte = TakeStringBytes(string_bytes);

  for (size_t c = 0; c < records_.size(); ++c) {
    Keys& column = records_[c];
    char* to = columns_[c].data() + column.count * RowBytes(column);
    column.count += count;
    if (column.kind != Kind::kString) {
      GatherNumbers(batch[c], positions, count, to);
      continue;
    }
    auto* view = reinterpret_cast<std::string_view*>(to);
    ForEachString(batch[c], positions, count, [&](std::string_view text) {
      new (view++) std::string_view(next_byte, text.size());
      next_byte += text.copy(next_byte, text.size());
    });
  }
}

void KeyStore::CopyColumn(const Context& context, int c, void* to) const {
  const Keys &column = records_[c], &theirs = layout_[c];
  char* bytes = static_cast<char*>(to);
  const int64_t parts = column.total_parts();
  AdviseHugePages(to, parts * theirs.part_bytes);
  ForEachRange(context, parts, [&](int64_t begin, int64_t end) {
    if (column.kind != Kind::kString) {
      std::copy(column.Address(begin), column.Address(end),
                bytes + begin * column.part_bytes);
      return;
    }
    for (int64_t i = begin; i < end; ++i) {
      theirs.strings.assign(bytes + i * theirs.part_bytes, column.String(i));
    }
  });
}

void KeyStore::GatherColumn(const Context& context, int c, const int64_t* ids,
                            int64_t count, void* to) const {
  const Keys &column = records_[c], &theirs = layout_[c];
  ForEachRange(context, count, [&](int64_t begin, int64_t end) {
    char* next = static_cast<char*>(to) + begin * RowBytes(theirs);
    if (column.kind != Kind::kString) {
      return GatherNumbers(column, ids + begin, end - begin, next);
    }
    for (int64_t start = begin; start < end; start += kBlockKeys) {
      const int64_t length = std::min<int64_t>(kBlockKeys, end - start);
      // The strings lie anywhere, and their cache misses should overlap.
      ForEachString(column, ids + start, length, [](std::string_view text) {
        __builtin_prefetch(text.data());
      });
      ForEachString(column, ids + start, length, [&](std::string_view text) {
        theirs.strings.assign(next, text);
        next += theirs.part_bytes;
      });
    }
  });
}

char* KeyStore::TakeStringBytes(int64_t bytes) {
  if (bytes > spare_bytes_) {
    const int64_t shared_bytes = std::max(
        kFewestSharedChunkBytes, kSharedChunkBytesAKey * records_[0].count);
    const bool is_shared = bytes * kFewestCallsAChunk <= shared_bytes;
    chunks_.push_back(
        context_.Allocate<char>(is_shared ? shared_bytes : bytes));
    if (!is_shared) return chunks_.back().data();
    spare_ = chunks_.back().data();
    spare_bytes_ = shared_bytes;
  }
  spare_bytes_ -= bytes;
  return std::exchange(spare_, spare_ + bytes);
}

}  // namespace tf_unique::cpu
