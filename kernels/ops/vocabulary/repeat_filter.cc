#include "kernels/ops/vocabulary/repeat_filter.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/ops/errors.h"
#include "kernels/ops/vocabulary/runs.h"

namespace tf_unique::ops {
namespace {

using tensorflow::Tensor;

// The keys point into `element` and `packed`.
Columns KeysIn(const std::vector<Tensor>& element, const FilterSpec& spec,
               std::vector<PackedRuns>& packed) {
  Columns columns;
  for (size_t c = 0; c < spec.key_values.size(); ++c) {
    const Tensor& values = element.at(spec.key_values[c]);
    if (spec.key_splits[c] < 0) {
      columns.push_back(&values);
      continue;
    }
    packed.reserve(spec.key_values.size());  // So that none of them moves.
    const PackedRuns& runs = packed.emplace_back(
        PackRuns(values, element.at(spec.key_splits[c]), spec.batched));
    columns.push_back(&runs.strings);
    if (!spec.equal_nan) columns.push_back(&runs.nans);
  }
  return columns;
}

template <typename T>
void CopyRows(const Tensor& from, int64_t width, const int64_t* rows,
              Tensor& to) {
  const T* source = static_cast<const T*>(from.data());
  T* target = static_cast<T*>(to.data());
  const int64_t count = to.dim_size(0);
  if (width == 1) {
    for (int64_t i = 0; i < count; ++i) target[i] = source[rows[i]];
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    std::copy_n(source + rows[i] * width, width, target + i * width);
  }
}

Tensor RowsOf(const Tensor& from, const int64_t* rows, int64_t count) {
  tensorflow::TensorShape shape = from.shape();
  shape.set_dim(0, count);
  Tensor to = NewHostTensor(from.dtype(), shape);
  const int64_t width = to.NumElements() / count;
  const int bytes = tensorflow::DataTypeSize(from.dtype());
  if (from.dtype() == tensorflow::DT_STRING) {
    CopyRows<tensorflow::tstring>(from, width, rows, to);
  } else if (bytes == 8) {
    CopyRows<uint64_t>(from, width, rows, to);
  } else if (bytes == 4) {
    CopyRows<uint32_t>(from, width, rows, to);
  } else {
    CopyRows<char>(from, width * bytes, rows, to);
  }
  return to;
}

bool HasRows(const Tensor& component) {
  return component.dtype() == tensorflow::DT_STRING ||
         tensorflow::DataTypeCanUseMemcpy(component.dtype());
}

}  // namespace

VocabularySpec FilterSpec::KeySpec(
    const tensorflow::DataTypeVector& input_types,
    const std::vector<tensorflow::PartialTensorShape>& input_shapes) const {
  const int64_t components = input_types.size();
  Require(output_types.size() == output_shapes.size() &&
              output_types.size() <= input_types.size() &&
              std::equal(output_types.begin(), output_types.end(),
                         input_types.begin()),
          "The output's components must be the first of the input's");
  Require(key_values.size() == key_splits.size(),
          "key_splits must have an entry for each of key_values");
  VocabularySpec key;
  key.equal_nan = equal_nan;
  const auto add_column = [&](auto dtype, tensorflow::TensorShape shape) {
    key.dtypes.push_back(dtype);
    key.shapes.push_back(shape);
  };
  for (size_t c = 0; c < key_values.size(); ++c) {
    Require(key_values[c] >= 0 && key_values[c] < components &&
                key_splits[c] < components,
            "key_values and key_splits must name components of the input");
    if (key_splits[c] >= 0) {
      add_column(tensorflow::DT_STRING, {});
      if (!equal_nan) add_column(tensorflow::DT_FLOAT, {});
      continue;
    }
    const tensorflow::PartialTensorShape& given = input_shapes[key_values[c]];
    Require(given.dims() >= batched, "A key must have a known rank");
    tensorflow::TensorShape shape;
    for (int d = batched; d < given.dims(); ++d) {
      ThrowIfError(shape.AddDimWithStatus(given.dim_size(d)));
    }
    add_column(input_types[key_values[c]], shape);
  }
  return key;
}

RepeatFilter::RepeatFilter(const FilterSpec& spec,
                           const VocabularySpec& key_spec)
    : spec_(spec),
      seen_(new VocabularyResource(key_spec)),
      record_(seen_->vocabulary.layout()) {}

bool RepeatFilter::DropRepeats(const cpu::Context& cpu,
                               std::vector<Tensor>& element) {
  std::vector<PackedRuns> packed;
  const Columns keys = KeysIn(element, spec_, packed);
  const size_t outputs = spec_.output_types.size();
  const bool has_new =
      spec_.batched
          ? AddBatch(cpu, keys, absl::MakeSpan(element).subspan(0, outputs))
          : AddRecord(cpu, keys);
  element.resize(outputs);
  return has_new;
}

bool RepeatFilter::AddBatch(const cpu::Context& cpu, const Columns& keys,
                            absl::Span<Tensor> batch) {
  Batch read = seen_->ReadBatch(keys, "key");
  Require(read.shape.dims() == 1, "key must give one key for each record");
  const int64_t count = read.records[0].count;
  for (const Tensor& part : batch) {
    if (HasRows(part) && (part.dims() == 0 || part.dim_size(0) != count)) {
      Refuse("Each tensor of a batch must have a row for each of its ", count,
             " keys, but one has the shape ", part.shape().DebugString());
    }
  }
  const auto rows = cpu.Allocate<int64_t>(count);
  const auto is_first = cpu.Allocate<bool>(count);
  seen_->vocabulary.Add(cpu, std::move(read.records), nullptr,
                        /*idx=*/rows.data(), is_first.data());
  int64_t kept = 0;
  for (int64_t i = 0; i < count; ++i) {
    rows[kept] = i;
    kept += is_first[i];
  }
  if (kept == 0) return false;
  for (Tensor& part : batch) {
    if (HasRows(part) && kept < count) part = RowsOf(part, rows.data(), kept);
  }
  return true;
}

bool RepeatFilter::AddRecord(const cpu::Context& cpu, const Columns& key) {
  const VocabularySpec& wanted = seen_->spec;
  for (size_t c = 0; c < key.size(); ++c) {
    const Tensor& part = *key[c];
    if (part.dtype() != wanted.dtypes[c] || part.shape() != wanted.shapes[c]) {
      Refuse("key must give one key for each record, ",
             tensorflow::DataTypeString(wanted.dtypes[c]), " of shape ",
             wanted.shapes[c].DebugString(), ", but gives ",
             tensorflow::DataTypeString(part.dtype()), " of shape ",
             part.shape().DebugString());
    }
    record_[c].data = part.data();
    record_[c].count = 1;
  }
  return seen_->vocabulary.AddUnlocked(cpu, record_);
}

}  // namespace tf_unique::ops
