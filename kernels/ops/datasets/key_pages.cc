#include "kernels/ops/datasets/key_pages.h"

#include <cstring>
#include <deque>
#include <string_view>

#include "kernels/core/codes.h"
#include "kernels/cpu/records/digest.h"
#include "kernels/cpu/words/byte_hash.h"
#include "kernels/ops/columns.h"
#include "kernels/ops/key_types.h"

namespace tf_unique::ops {
namespace key_pages {

using tensorflow::Tensor;
using tensorflow::tstring;

// TensorFlow makes several copies of the page that it is writing.
constexpr int64_t kPageBytes = 1 << 23;
// Compression may add a sixth.
constexpr int64_t kLargestPageBytes = int64_t{3} << 29;

constexpr char kNotTheseKeys[] =
    "The checkpoint must hold keys of the dtypes and shapes of this dataset's";

std::string PrefixOf(const std::string& prefix, int64_t page) {
  return page == 0 ? prefix : absl::StrCat(prefix, "::Page[", page, "]");
}

std::vector<std::string> NamesOf(const cpu::Records& columns) {
  std::vector<std::string> names;
  int number = 0;
  for (const cpu::Column& column : columns) {
    names.push_back(absl::StrCat("keys_", number));
    number += 1 + (column.has_runs && !column.equal_nan);
  }
  return names;
}

int64_t ElementsOf(const Keys& column) {
  return column.inner * column.part_bytes / column.element_bytes();
}

int64_t EndOfPage(const cpu::Records& held, int64_t begin) {
  int64_t end = begin, bytes = 0;
  for (; end < held[0].count && bytes < kPageBytes; ++end) {
    for (const cpu::Column& column : held) {
      const std::string_view key = column.Bytes(end);
      bytes += key.size() + (column.has_runs ? sizeof(tstring) : 0);
      if (column.kind != Kind::kString) continue;
      column.ForEachString(key, [&](auto text) { bytes += text.size(); });
    }
  }
  Require(bytes <= kLargestPageBytes, "A checkpoint cannot hold one key of ",
          bytes, " bytes. With digest=True, each takes 16.");
  return end;
}

Tensor Pack(const cpu::Column& runs) {
  Tensor packed = NewHostTensor(tensorflow::DT_STRING, {runs.count});
  std::string bytes;
  for (int64_t i = 0; i < runs.count; ++i) {
    bytes.clear();
    cpu::AppendKey(runs, i, bytes);
    kTensorStrings.assign(&packed.vec<tstring>()(i), bytes);
  }
  return packed;
}

// These two decode: they return bits whose code is `code`.

template <typename Bits>
Bits BitsOf(const IntegerCodes<Bits>& codes, Bits code) {
  return code ^ codes.sign;
}

template <typename Codes, typename Bits>
Bits BitsOf(const Codes&, Bits code) {
  constexpr Bits kSign = kSignBit<Bits>;
  return code >= kSign ? code - kSign : kSign | (kSign - code);
}

// Holds the runs of a page in the form that they had in a batch.
class UnpackedRuns {
 public:
  UnpackedRuns(const Tensor& packed, const cpu::Column& layout)
      : column_(layout) {
    Require(packed.dtype() == tensorflow::DT_STRING && packed.dims() == 1,
            kNotTheseKeys);
    for (int64_t i = 0; i < packed.NumElements(); ++i) {
      const tstring& run = packed.vec<tstring>()(i);
      const std::string_view bytes(run.data(), run.size());
      splits_.push_back(layout.kind == Kind::kString ? AddStrings(bytes)
                                                     : AddNumbers(bytes));
    }
    column_.count = packed.NumElements();
    column_.splits = {column_.count, splits_.data(), true};
    column_.data = layout.kind == Kind::kString
                       ? static_cast<void*>(strings_.data())
                       : numbers_.data();
  }

  const cpu::Column& column() const { return column_; }

 private:
  // Both return the number of values so far.

  int64_t AddStrings(std::string_view bytes) {
    while (!bytes.empty()) {
      Require(bytes.size() >= 8, kNotTheseKeys);
      const uint64_t size = cpu::Load<uint64_t>(bytes.data());
      Require(size <= bytes.size() - 8, kNotTheseKeys);
      strings_.emplace_back().assign_as_view(bytes.data() + 8, size);
      bytes.remove_prefix(8 + size);
    }
    return strings_.size();
  }

  int64_t AddNumbers(std::string_view bytes) {
    Require(bytes.size() % column_.element_bytes() == 0, kNotTheseKeys);
    numbers_.resize(numbers_.size() + bytes.size());
    char* to = numbers_.data() + numbers_.size() - bytes.size();
    WithCodes(column_, [&](auto codes) {
      using Code = typename decltype(codes)::Code;
      for (size_t at = 0; at < bytes.size(); at += sizeof(Code)) {
        const Code code = cpu::Load<Code>(bytes.data() + at);
        const Code bits = BitsOf(codes, code);
        std::memcpy(to + at, &bits, sizeof bits);
      }
    });
    return numbers_.size() / column_.element_bytes();
  }

  cpu::Column column_;
  std::vector<int64_t> splits_ = {0};
  std::vector<tstring> strings_;
  std::vector<char> numbers_;
};

}  // namespace key_pages

void TableLayout::Add(tensorflow::DataType dtype, int64_t elements,
                      bool equal_nan) {
  Require(FindKeyType(dtype) && elements <= kMaxKeys, "A key must be up to ",
          kMaxKeys, " numbers or strings, but is ", elements, " of ",
          tensorflow::DataTypeString(dtype));
  dtypes.push_back(dtype);
  columns.push_back(DescribeKeys(dtype, nullptr, {0, elements}, 0));
  columns.back().equal_nan = equal_nan;
}

std::unique_ptr<cpu::KeyTable> TableLayout::NewTable() const {
  return std::make_unique<cpu::KeyTable>(LastingContext(), columns,
                                         /*max_size=*/-1);
}

void SavePages(const cpu::Context& cpu, const TableLayout& layout,
               const cpu::KeyTable& table, const std::string& prefix,
               tensorflow::data::IteratorStateWriter& writer) {
  using namespace key_pages;
  const cpu::Records held = table.records();
  const std::vector<std::string> names = NamesOf(held);
  int64_t pages = 0;
  for (int64_t begin = 0, end; begin < table.size(); begin = end, ++pages) {
    end = EndOfPage(held, begin);
    const cpu::Records page = cpu::Slice(held, begin, end);
    for (size_t c = 0; c < page.size(); ++c) {
      Tensor keys;
      if (page[c].has_runs) {
        keys = Pack(page[c]);
      } else {
        keys =
            NewHostTensor(layout.dtypes[c], {end - begin, ElementsOf(page[c])});
        cpu::CopyKeys(cpu, page[c], layout.columns[c], nullptr, end - begin,
                      keys.data());
      }
      ThrowIfError(writer.WriteTensor(PrefixOf(prefix, pages), names[c], keys));
    }
  }
  ThrowIfError(writer.WriteScalar(prefix, "pages", pages));
}

std::unique_ptr<cpu::KeyTable> RestorePages(
    const cpu::Context& cpu, const TableLayout& layout,
    const std::string& prefix, tensorflow::data::IteratorStateReader& reader) {
  using namespace key_pages;
  auto table = layout.NewTable();
  const std::vector<std::string> names = NamesOf(layout.columns);
  const int64_t pages = ReadOr<int64_t>(reader, prefix, "pages", 1);
  for (int64_t number = 0; number < pages; ++number) {
    cpu::Records page = layout.columns;
    std::vector<Tensor> tensors(page.size());
    std::deque<UnpackedRuns> runs;
    for (size_t c = 0; c < page.size(); ++c) {
      Tensor& keys = tensors[c];
      ThrowIfError(
          reader.ReadTensor(PrefixOf(prefix, number), names[c], &keys));
      Require(keys.dims() > 0 && keys.dim_size(0) == tensors[0].dim_size(0) &&
                  keys.dim_size(0) <= kMaxKeys,
              kNotTheseKeys);
      if (page[c].has_runs) {
        page[c] = runs.emplace_back(keys, page[c]).column();
        continue;
      }
      page[c].data = keys.data();
      page[c].count = keys.dim_size(0);
      Require(keys.dtype() == layout.dtypes[c] &&
                  keys.NumElements() == page[c].count * ElementsOf(page[c]),
              kNotTheseKeys);
    }
    table->Append(cpu, page, table->FindNew(cpu, page, nullptr, nullptr));
  }
  return table;
}

}  // namespace tf_unique::ops
