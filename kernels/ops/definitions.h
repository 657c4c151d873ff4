// The one description of each op. Its registration, shape function and kernel
// all follow from it.

#ifndef KERNELS_OPS_DEFINITIONS_H_
#define KERNELS_OPS_DEFINITIONS_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "kernels/core/request.h"
#include "kernels/ops/errors.h"

namespace tf_unique::ops {

// The attributes of any op. Those that an op lacks keep these values.
struct Options {
  Algorithm algorithm = Algorithm::kAuto;
  bool sorted = false;
  bool equal_nan = false;
  bool flatten = false;
  bool ragged = false;
  int64_t size = -1;
  int64_t num_fill_values = 0;
  bool with_idx = true;
  bool with_indices = false;
  bool with_count = false;
};

struct Attribute {
  const char* name;
  const char* type;  // With its default, in TensorFlow's notation.
  // Where its value goes. Dtypes go nowhere, as the tensors carry them.
  std::variant<std::monostate, bool Options::*, int64_t Options::*,
               Algorithm Options::*>
      field = {};
};

// An input or an output.
struct Argument {
  const char* name;
  const char* type;
  bool is_on_host = false;  // Even on a GPU, because shapes depend on it.
};

inline constexpr Argument kX{"x", "T"};
inline constexpr Argument kAxis{"axis", "Taxis", /*is_on_host=*/true};
inline constexpr Argument kFillValue{"fill_value", "num_fill_values * T"};
inline constexpr Argument kRowSplits{"row_splits", "Tsplits"};

// An output that is not asked for is not computed, and has the shape [0].
inline constexpr Argument kY{"y", "T"};
inline constexpr Argument kIdx{"idx", "out_idx"};
inline constexpr Argument kIndices{"indices", "out_idx"};
inline constexpr Argument kCount{"count", "out_idx"};
inline constexpr Argument kYSplits{"y_splits", "Tsplits"};

struct Arguments : std::vector<const Argument*> {
  using vector::vector;

  // -1 if the op has no such argument.
  int IndexOf(const Argument& argument) const {
    const auto found = std::find(begin(), end(), &argument);
    return found == end() ? -1 : found - begin();
  }
  bool Has(const Argument& argument) const { return IndexOf(argument) >= 0; }
};

struct Op {
  const char* name;
  Scope scope;
  Arguments inputs;  // Only the last may be a list.
  Arguments outputs;
  std::vector<Attribute> attributes;
  Options fixed_options = {};  // For attributes that it lacks.
};

const std::vector<Op>& OurOps();

// TensorFlow's own, which accelerate_builtins() takes over.
const std::vector<Op>& StockOps();

// One of either list.
const Op& OpNamed(std::string_view name);

void CheckSize(int64_t size);

// From the context of a shape function or of a kernel's constructor.
template <typename Context>
Options ReadOptions(const Op& op, Context* context) {
  Options options = op.fixed_options;
  for (const Attribute& attribute : op.attributes) {
    std::visit(
        [&](auto field) {
          using Field = decltype(field);
          if constexpr (std::is_same_v<Field, Algorithm Options::*>) {
            std::string name;
            ThrowIfError(context->GetAttr(attribute.name, &name));
            options.*field = name == "hash"   ? Algorithm::kHash
                             : name == "sort" ? Algorithm::kSort
                                              : Algorithm::kAuto;
          } else if constexpr (!std::is_same_v<Field, std::monostate>) {
            ThrowIfError(context->GetAttr(attribute.name, &(options.*field)));
          }
        },
        attribute.field);
  }
  CheckSize(options.size);
  return options;
}

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_DEFINITIONS_H_
