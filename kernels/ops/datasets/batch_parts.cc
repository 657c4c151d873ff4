#include "kernels/ops/datasets/batch_parts.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/cpu/outputs/outputs.h"
#include "kernels/ops/columns.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/key_types.h"
#include "tensorflow/core/framework/variant.h"
#include "tensorflow/core/framework/variant_encode_decode.h"

namespace tf_unique::ops {
namespace batch_parts {

using tensorflow::Tensor;
using tensorflow::TensorShape;
using tensorflow::Variant;

std::vector<Tensor> TensorsIn(const Tensor& variants) {
  std::vector<Tensor> tensors;
  for (int64_t i = 0; i < variants.NumElements(); ++i) {
    tensorflow::VariantTensorData data;
    static_cast<const Variant*>(variants.data())[i].Encode(&data);
    tensors.insert(tensors.end(), data.tensors().begin(), data.tensors().end());
  }
  return tensors;
}

bool HasPlainRows(const Tensor& tensor) {
  return tensor.dtype() == tensorflow::DT_STRING ||
         tensorflow::DataTypeCanUseMemcpy(tensor.dtype());
}

// Each of these three returns the number of rows, or -1 for a scalar.

int64_t RowsOf(const Tensor& values) {
  if (values.dims() == 0) return -1;
  Require(HasPlainRows(values) && values.dim_size(0) <= kMaxKeys,
          "A batch must hold up to 2^31 - 1 rows of numbers or strings");
  return values.dim_size(0);
}

int64_t ReadRagged(BatchPart& part) {
  part.nested_splits = TensorsIn(part.whole);
  Require(!part.nested_splits.empty(), "A composite must be ragged or sparse");
  part.values = part.nested_splits.back();
  part.nested_splits.pop_back();
  int64_t rows = RowsOf(part.values);
  for (size_t level = part.nested_splits.size(); level-- > 0;) {
    rows = SplitsIn(part.nested_splits[level], rows).count;
  }
  return rows;
}

int64_t ReadSparse(BatchPart& part) {
  const std::vector<Tensor> tensors = TensorsIn(part.whole);
  Require(tensors.size() == 3, "A composite must be ragged or sparse");
  part.indices = tensors[0];
  part.values = tensors[1];
  part.dense_shape = tensors[2];
  const int64_t entries = RowsOf(part.values);
  const int64_t rank = part.dense_shape.NumElements();
  Require(part.values.dims() == 1 &&
              part.indices.shape() == TensorShape({entries, rank}) &&
              part.indices.dtype() == tensorflow::DT_INT64 &&
              part.dense_shape.dtype() == tensorflow::DT_INT64,
          "A sparse batch must have an int64 index for each value");
  if (rank == 0) return -1;
  const int64_t rows = *static_cast<int64_t*>(part.dense_shape.data());
  for (int64_t i = 0; i < entries; ++i) {
    const int64_t row = static_cast<int64_t*>(part.indices.data())[i * rank];
    Require(row >= 0 && row < rows, "A sparse batch of ", rows,
            " rows has a value in row ", row);
  }
  return rows;
}

int64_t CountRows(const std::vector<ChosenRows>& sources) {
  int64_t count = 0;
  for (const ChosenRows& source : sources) count += source.rows.size();
  return count;
}

Tensor JoinDense(const cpu::Context& cpu, Tensor BatchPart::* member,
                 const std::vector<ChosenRows>& sources) {
  const Tensor& front = sources[0].part->*member;
  TensorShape shape = front.shape();
  const int64_t count = CountRows(sources);
  ThrowIfError(shape.SetDimWithStatus(0, count));
  Tensor joined = NewHostTensor(front.dtype(), shape);
  if (joined.NumElements() == 0) return joined;
  // Whatever their dtype, numbers are copied as bytes.
  const bool is_text = front.dtype() == tensorflow::DT_STRING;
  const int64_t parts = joined.NumElements() / count *
                        (is_text ? 1 : tensorflow::DataTypeSize(front.dtype()));
  char* next = static_cast<char*>(joined.data());
  for (const auto& [part, rows] : sources) {
    const Tensor& from = part->*member;
    const Keys keys =
        DescribeKeys(is_text ? tensorflow::DT_STRING : tensorflow::DT_UINT8,
                     from.data(), {from.dim_size(0), parts}, 0);
    cpu::WriteY(cpu, keys, rows.data(), rows.size(), /*fill=*/nullptr,
                rows.size(), {next});
    next += rows.size() * parts * keys.part_bytes;
  }
  return joined;
}

// Returns the splits of one level. `sources` then name rows of the next, which
// `inner_rows` holds.
Tensor JoinSplits(size_t level, std::vector<ChosenRows>& sources,
                  std::vector<std::vector<int32_t>>& inner_rows) {
  const auto dtype = sources[0].part->nested_splits[level].dtype();
  Tensor joined = NewHostTensor(dtype, {CountRows(sources) + 1});
  const IndexArray splits{joined.data(), dtype == tensorflow::DT_INT64};
  int64_t row_count = 0, total = 0;
  splits.Set(0, 0);
  for (size_t s = 0; s < sources.size(); ++s) {
    const IndexArray given{sources[s].part->nested_splits[level].data(),
                           splits.is_int64};
    std::vector<int32_t> inner;
    for (const int32_t row : sources[s].rows) {
      const int64_t begin = given.Get(row), end = given.Get(row + 1);
      inner.resize(inner.size() + end - begin);
      std::iota(inner.end() - (end - begin), inner.end(), begin);
      splits.Set(++row_count, total += end - begin);
    }
    sources[s].rows = inner_rows[s] = std::move(inner);
  }
  Require(splits.is_int64 || total <= INT32_MAX, "A full batch has ", total,
          " values, which needs row splits of int64");
  return joined;
}

Tensor JoinRagged(const cpu::Context& cpu, std::vector<ChosenRows>& sources) {
  const BatchPart& front = *sources[0].part;
  std::vector<std::vector<int32_t>> inner_rows(sources.size());
  tensorflow::VariantTensorData data;
  for (size_t level = 0; level < front.nested_splits.size(); ++level) {
    *data.add_tensors() = JoinSplits(level, sources, inner_rows);
  }
  *data.add_tensors() = JoinDense(cpu, &BatchPart::values, sources);
  // A copy has the class, which is in a library that a host may lack.
  Tensor joined = NewHostTensor(tensorflow::DT_VARIANT, {});
  Variant& variant = joined.scalar<Variant>()() =
      *static_cast<const Variant*>(front.whole.data());
  data.set_type_name(variant.TypeName());
  Require(variant.Decode(std::move(data)), "A composite must be ragged");
  return joined;
}

Tensor JoinSparse(const cpu::Context& cpu, std::vector<ChosenRows>& sources) {
  const int64_t rank = sources[0].part->dense_shape.NumElements();
  Tensor dense_shape = NewHostTensor(tensorflow::DT_INT64, {rank});
  int64_t* shape = static_cast<int64_t*>(dense_shape.data());
  std::fill_n(shape, rank, 0);
  std::vector<std::vector<int32_t>> entries(sources.size());
  std::vector<int64_t> new_rows;  // Of each entry that stays.
  for (size_t s = 0; s < sources.size(); ++s) {
    const BatchPart& part = *sources[s].part;
    const auto* own_shape = static_cast<int64_t*>(part.dense_shape.data());
    std::vector<int64_t> places(own_shape[0], -1);
    for (const int32_t row : sources[s].rows) places[row] = shape[0]++;
    for (int64_t d = 1; d < rank; ++d) {
      shape[d] = std::max(shape[d], own_shape[d]);
    }
    const auto* indices = static_cast<int64_t*>(part.indices.data());
    for (int64_t i = 0; i < part.values.NumElements(); ++i) {
      if (places[indices[i * rank]] < 0) continue;
      entries[s].push_back(i);
      new_rows.push_back(places[indices[i * rank]]);
    }
    sources[s].rows = entries[s];
  }
  Tensor indices = JoinDense(cpu, &BatchPart::indices, sources);
  for (size_t i = 0; i < new_rows.size(); ++i) {
    static_cast<int64_t*>(indices.data())[i * rank] = new_rows[i];
  }
  Tensor joined = NewHostTensor(tensorflow::DT_VARIANT, {3});
  joined.vec<Variant>()(0) = std::move(indices);
  joined.vec<Variant>()(1) = JoinDense(cpu, &BatchPart::values, sources);
  joined.vec<Variant>()(2) = std::move(dense_shape);
  return joined;
}

}  // namespace batch_parts

BatchPart TakeApart(const tensorflow::Tensor& component, bool is_composite,
                    int64_t count) {
  using namespace batch_parts;
  BatchPart part{BatchPart::kOpaque, component};
  int64_t rows = count;
  if (HasPlainRows(component)) {
    part.form = BatchPart::kDense;
    rows = RowsOf(part.values = component);
  } else if (is_composite && component.dtype() == tensorflow::DT_VARIANT) {
    part.form = component.dims() == 0 ? BatchPart::kRagged : BatchPart::kSparse;
    rows = component.dims() == 0 ? ReadRagged(part) : ReadSparse(part);
  }
  if (rows != count) {
    Refuse("Each tensor of a batch must have a row for each of its ", count,
           " keys, but one ",
           rows < 0 ? "is a scalar" : absl::StrCat("has ", rows, " rows"));
  }
  return part;
}

void AppendRowShape(const BatchPart& part, std::string& shape) {
  absl::StrAppend(&shape, part.form, ":", part.values.dtype());
  for (int d = 1; d < part.values.dims(); ++d) {
    absl::StrAppend(&shape, "x", part.values.dim_size(d));
  }
  for (const tensorflow::Tensor& splits : part.nested_splits) {
    absl::StrAppend(&shape, "/", splits.dtype());
  }
  absl::StrAppend(&shape, "#", part.dense_shape.NumElements(), ";");
}

tensorflow::Tensor JoinRows(const cpu::Context& cpu,
                            std::vector<ChosenRows> sources) {
  switch (sources[0].part->form) {
    case BatchPart::kDense:
      return batch_parts::JoinDense(cpu, &BatchPart::values, sources);
    case BatchPart::kRagged:
      return batch_parts::JoinRagged(cpu, sources);
    case BatchPart::kSparse:
      return batch_parts::JoinSparse(cpu, sources);
    default:
      return sources[0].part->whole;
  }
}

}  // namespace tf_unique::ops
