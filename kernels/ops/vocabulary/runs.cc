#include "kernels/ops/vocabulary/runs.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "kernels/core/codes.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/key_types.h"
#include "kernels/ops/vocabulary/resource.h"

namespace tf_unique::ops {
namespace {

// Appends the parts [begin, end) of `keys`. Returns whether one is a NaN.
bool AppendParts(const Keys& keys, int64_t begin, int64_t end,
                 std::string& to) {
  const auto append = [&](auto number) {
    to.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  if (keys.kind == Kind::kString) {
    for (int64_t i = begin; i < end; ++i) {
      append(keys.String(i).size());
      to += keys.String(i);
    }
    return false;
  }
  return WithCodes(keys, [&](auto codes) {
    bool has_nan = false;
    for (int64_t i = begin; i < end; ++i) {
      append(codes[i]);
      has_nan |= IsNan<decltype(codes)>(codes[i]);
    }
    return has_nan;
  });
}

}  // namespace

PackedRuns PackRuns(const tensorflow::Tensor& values,
                    const tensorflow::Tensor& splits, bool batched) {
  Require(values.dims() == 1 && FindKeyType(values.dtype()) &&
              splits.dims() == 1 && splits.dtype() == tensorflow::DT_INT64,
          "Runs must be a vector of keys, and their splits one of int64");
  const auto* bounds = static_cast<const int64_t*>(splits.data());
  const int64_t count = splits.NumElements() - 1;
  Require((batched ? count >= 0 : count == 1) && bounds[0] == 0 &&
              bounds[count] == values.NumElements() &&
              std::is_sorted(bounds, bounds + count + 1),
          "The row splits of a key must ascend from 0 to its number of values");

  tensorflow::TensorShape shape;
  if (batched) shape.AddDim(count);
  PackedRuns runs{NewHostTensor(tensorflow::DT_STRING, shape),
                  NewHostTensor(tensorflow::DT_FLOAT, shape)};
  auto strings = runs.strings.flat<tensorflow::tstring>();
  auto nans = runs.nans.flat<float>();
  const Keys keys =
      DescribeKeys(values.dtype(), values.data(), {bounds[count]}, 0);
  std::string packed;
  for (int64_t i = 0; i < count; ++i) {
    packed.clear();
    const bool has_nan = AppendParts(keys, bounds[i] * keys.inner,
                                     bounds[i + 1] * keys.inner, packed);
    strings(i) = packed;
    nans(i) = has_nan ? NAN : 0;
  }
  return runs;
}

}  // namespace tf_unique::ops
