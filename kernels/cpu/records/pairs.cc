#include "kernels/cpu/records/pairs.h"

#include "kernels/core/codes.h"
#include "kernels/cpu/words/byte_hash.h"

namespace tf_unique::cpu {
namespace {

// The prefetch distance. The processor would drop most of a longer burst.
constexpr int kAhead = 24;

bool BytesDiffer(std::string_view a, std::string_view b) {
  return a.size() < 8 ? a != b : !AreEqual(a, b);
}

// Whether a string is so short that its object holds its bytes.
bool IsStoredInline(const Keys& column, int64_t offset) {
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

// Whether two strings are both stored inline, in objects with equal bytes.
bool InlineStringsEqual(const Keys& a, int64_t i, const Keys& b, int64_t j) {
  const std::string_view ours(a.Address(i), a.part_bytes);
  return (ours[0] & a.strings.outside_bits) == 0 &&
         AreEqual(ours, {b.Address(j), ours.size()});
}

}  // namespace

// The right-hand rows are random reads, so prefetch them.
template <typename Visit>
void Pairs::ForEachPart(const Column& right, const Visit& visit) const {
  const int64_t width = right.inner, bytes = width * right.part_bytes;
  const char* keys = right.Address(0);
  for (int i = -kAhead; i < count_; ++i) {
    if (i + kAhead < count_) {
      const char* soon = keys + rights_[i + kAhead] * bytes;
      Prefetch({soon, static_cast<size_t>(bytes - (bytes > 0))});
    }
    if (i < 0) continue;
    if (width == 1) {
      visit(lefts_[i], rights_[i]);
      continue;
    }
    for (int64_t j = 0; j < width; ++j) {
      visit(lefts_[i] * width + j, rights_[i] * width + j);
    }
  }
}

bool Pairs::RunsDiffer(const Column& a, const Column& b) const {
  bool differ = false;
  for (int i = -kAhead; i < count_; ++i) {
    if (i + kAhead < count_) {
      Prefetch(a.Bytes(lefts_[i + kAhead]));
      Prefetch(b.Bytes(rights_[i + kAhead]));
    }
    if (i < 0) continue;
    const std::string_view ours = a.Bytes(lefts_[i]),
                           theirs = b.Bytes(rights_[i]);
    differ |= a.is_plain_bytes() ? BytesDiffer(ours, theirs)
                                 : RunDiffers(a, ours, b, theirs);
  }
  return differ;
}

bool Pairs::StringsDiffer(const Column& a, const Column& b) const {
  if (a.inner > 0 && !IsStoredInline(b, rights_[0] * b.inner)) {
    ForEachPart(b, [&](int64_t, int64_t j) { Prefetch(b.String(j)); });
  }
  const bool knows_objects =
      a.strings.outside_bits != 0 && a.strings.view == b.strings.view;
  bool differ = false;
  ForEachPart(b, [&](int64_t i, int64_t j) {
    if (knows_objects && InlineStringsEqual(a, i, b, j)) return;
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
    ForEachPart(b, [&, equal_nan = a.equal_nan](int64_t i, int64_t j) {
      differ |= CodesDiffer<Codes>(ours[i], theirs[j], equal_nan);
    });
    return differ;
  });
}

bool Pairs::AreAllEqual(const Records& left, const Records& right,
                        int implied) const {
  const int columns = count_ == 0 ? 0 : left.size();
  for (int c = 0; c < columns; ++c) {
    if (c == implied) continue;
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
