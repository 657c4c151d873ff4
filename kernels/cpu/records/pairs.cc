#include "kernels/cpu/records/pairs.h"

#include "kernels/core/codes.h"
#include "kernels/cpu/runtime/read_ahead.h"
#include "kernels/cpu/words/byte_hash.h"

namespace tf_unique::cpu {
namespace {

bool BytesDiffer(std::string_view a, std::string_view b) {
  return a.size() < 8 ? a != b : !AreEqual(a, b);
}

// Whether a string is so short that its object holds its bytes.
bool LiesInline(const Keys& column, int64_t offset) {
  const auto address = [](const char* p) {
    return reinterpret_cast<uintptr_t>(p);
  };
  return address(column.String(offset).data()) -
             address(column.Address(offset)) <
         static_cast<uintptr_t>(column.part_bytes);
}

template <typename Codes>
bool CodesDiffer(typename Codes::Code a, typename Codes::Code b,
                 bool equal_nan) {
  return (a != b) | (IsNan<Codes>(a) & !equal_nan);
}

bool RunDiffers(const Column& a, std::string_view ours, const Column& b,
                std::string_view theirs) {
  if (ours.size() / a.part_bytes != theirs.size() / b.part_bytes) return true;
  bool differ = false;
  if (a.kind == Kind::kString) {
    a.ForEachString(ours, [&](std::string_view text) {
      differ |= BytesDiffer(text, b.strings.view(theirs.data()));
      theirs.remove_prefix(b.part_bytes);
    });
    return differ;
  }
  WithCodes(a, [&](auto codes) {
    const RunCodes left(codes, ours), right(codes, theirs);
    for (int64_t i = 0; i < left.size; ++i) {
      differ |=
          CodesDiffer<decltype(codes)>(left.at[i], right.at[i], a.equal_nan);
    }
  });
  return differ;
}

// Where the search for a key's parts starts.
const void* FirstRead(const Column& column, int64_t key) {
  if (column.runs != nullptr) return column.runs + key;
  if (!column.has_runs) return column.Address(key * column.inner);
  return static_cast<const char*>(column.splits.splits) +
         key * (column.splits.splits_are_int64 ? 8 : 4);
}

}  // namespace

template <typename Visit>
void Pairs::ForEachPart(int64_t width, const Visit& visit) const {
  if (width == 1) {
    for (int i = 0; i < count_; ++i) visit(lefts_[i], rights_[i]);
    return;
  }
  for (int i = 0; i < count_; ++i) {
    for (int64_t j = 0; j < width; ++j) {
      visit(lefts_[i] * width + j, rights_[i] * width + j);
    }
  }
}

bool Pairs::RunsDiffer(const Column& a, const Column& b) const {
  for (int i = 0; i < count_; ++i) {
    Prefetch(a.Bytes(lefts_[i]));
    Prefetch(b.Bytes(rights_[i]));
  }
  bool differ = false;
  for (int i = 0; i < count_; ++i) {
    const std::string_view ours = a.Bytes(lefts_[i]);
    const std::string_view theirs = b.Bytes(rights_[i]);
    differ |= a.is_plain_bytes() ? BytesDiffer(ours, theirs)
                                 : RunDiffers(a, ours, b, theirs);
  }
  return differ;
}

bool Pairs::StringsDiffer(const Column& a, const Column& b) const {
  if (a.inner > 0 && !LiesInline(b, rights_[0] * b.inner)) {
    ForEachPart(a.inner, [&](int64_t, int64_t j) { Prefetch(b.String(j)); });
  }
  bool differ = false;
  ForEachPart(a.inner, [&](int64_t i, int64_t j) {
    differ |= BytesDiffer(a.String(i), b.String(j));
  });
  return differ;
}

bool Pairs::NumbersDiffer(const Column& a, const Column& b) const {
  return WithCodes(a, [&](auto ours) {
    using Codes = decltype(ours);
    const Codes theirs =
        ours.Over(static_cast<const typename Codes::Code*>(b.data));
    bool differ = false;
    ForEachPart(a.inner, [&, equal_nan = a.equal_nan](int64_t i, int64_t j) {
      differ |= CodesDiffer<Codes>(ours[i], theirs[j], equal_nan);
    });
    return differ;
  });
}

bool Pairs::AreAllEqual(const Records& left, const Records& right) const {
  if (count_ == 0) return true;
  // They lie anywhere, and their cache misses should overlap.
  for (size_t c = 0; c < left.size(); ++c) {
    const Column a = left[c], b = right[c];
    for (int i = 0; i < count_; ++i) {
      PrefetchFar(FirstRead(a, lefts_[i]));
      PrefetchFar(FirstRead(b, rights_[i]));
    }
  }
  for (size_t c = 0; c < left.size(); ++c) {
    const Column &a = left[c], &b = right[c];
    if (a.has_runs                ? RunsDiffer(a, b)
        : a.kind == Kind::kString ? StringsDiffer(a, b)
                                  : NumbersDiffer(a, b)) {
      return false;
    }
  }
  return true;
}

}  // namespace tf_unique::cpu
