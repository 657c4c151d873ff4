// SavedModels hold these definitions, so a released op may only gain attributes
// that have defaults.

#include "kernels/ops/definitions.h"

#include <stdexcept>

namespace tf_unique::ops {
namespace {

constexpr const char* kFalseFlag = "bool = false";
constexpr const char* kIndexType = "{int32, int64} = DT_INT64";

constexpr Attribute kSorted{"sorted", kFalseFlag, &Options::sorted};
constexpr Attribute kFlatten{"flatten", kFalseFlag, &Options::flatten};
constexpr Attribute kAlgorithm{"algorithm", "{'auto', 'hash', 'sort'} = 'auto'",
                               &Options::algorithm};

std::vector<Attribute> CommonAttributesAnd(std::vector<Attribute> own) {
  own.insert(
      own.begin(),
      {{"T",
        "{bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, "
        "half, bfloat16, float, double, complex64, complex128, string}"},
       {"out_idx", "{int32, int64} = DT_INT32"},
       {"equal_nan", kFalseFlag, &Options::equal_nan},
       {"with_idx", "bool = true", &Options::with_idx},
       {"with_indices", kFalseFlag, &Options::with_indices},
       {"with_count", kFalseFlag, &Options::with_count}});
  return own;
}

Options WithCount() {
  Options options;
  options.with_count = true;
  return options;
}

}  // namespace

const std::vector<Op>& OurOps() {
  static const auto* ops = new std::vector<Op>{
      // The elements of a vector. With one input, it is the cheapest to call.
      {"TfUnique>Unique",
       Scope::kAll,
       {&kX},
       {&kY, &kIdx, &kIndices, &kCount},
       CommonAttributesAnd({kSorted, kAlgorithm})},

      // The slices along `axis`. An empty axis means the elements of a vector,
      // or with `flatten` those of any tensor. A `size` of -1 means none.
      {"TfUnique>UniqueV2",
       Scope::kAll,
       {&kX, &kAxis, &kFillValue},
       {&kY, &kIdx, &kIndices, &kCount},
       CommonAttributesAnd(
           {{"Taxis", kIndexType},
            {"num_fill_values", "int >= 0 = 0", &Options::num_fill_values},
            kFlatten,
            kSorted,
            kAlgorithm,
            {"size", "int = -1", &Options::size}})},

      // As UniqueV2, but only equal neighbours merge.
      {"TfUnique>UniqueConsecutive",
       Scope::kNeighbours,
       {&kX, &kAxis},
       {&kY, &kIdx, &kIndices, &kCount},
       CommonAttributesAnd({{"Taxis", kIndexType}, kFlatten})},

      // Each row alone: of a matrix, with empty `row_splits`, or if `ragged` of
      // a vector. `y_splits` divides the results into rows, and `indices`
      // counts through all of `x`.
      {"TfUnique>UniquePerRow",
       Scope::kRows,
       {&kX, &kRowSplits},
       {&kY, &kIdx, &kIndices, &kCount, &kYSplits},
       CommonAttributesAnd({{"Tsplits", kIndexType},
                            {"ragged", kFalseFlag, &Options::ragged},
                            kSorted})},
  };
  return *ops;
}

const std::vector<Op>& StockOps() {
  static const auto* ops = new std::vector<Op>{
      {"Unique", Scope::kAll, {&kX}, {&kY, &kIdx}, {}},
      {"UniqueV2", Scope::kAll, {&kX, &kAxis}, {&kY, &kIdx}, {}},
      {"UniqueWithCounts",
       Scope::kAll,
       {&kX},
       {&kY, &kIdx, &kCount},
       {},
       WithCount()},
      {"UniqueWithCountsV2",
       Scope::kAll,
       {&kX, &kAxis},
       {&kY, &kIdx, &kCount},
       {},
       WithCount()},
  };
  return *ops;
}

const Op& OpNamed(std::string_view name) {
  for (const std::vector<Op>* ops : {&OurOps(), &StockOps()}) {
    for (const Op& op : *ops) {
      if (op.name == name) return op;
    }
  }
  throw std::logic_error("tf_unique has no op " + std::string(name));
}

void CheckSize(int64_t size) {
  Require(size >= -1 && size <= kMaxKeys, "size must be from 0 to ", kMaxKeys,
          ", or -1 for none, but is ", size);
}

}  // namespace tf_unique::ops
