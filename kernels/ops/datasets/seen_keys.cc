#include "kernels/ops/datasets/seen_keys.h"

#include <algorithm>

#include "kernels/ops/columns.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/key_types.h"

namespace tf_unique::ops {
namespace {

constexpr char kDefaultSettings[] = "shard=None and digest=False";

// A digest for each key. An extra column keeps NaN keys distinct.
TableLayout LayoutOfDigests(const cpu::Records& keys) {
  TableLayout layout;
  layout.Add(tensorflow::DT_UINT64, /*elements=*/2, /*equal_nan=*/false);
  if (std::any_of(keys.begin(), keys.end(), [](const Keys& column) {
        return column.nan_is_distinct();
      })) {
    layout.Add(tensorflow::DT_FLOAT, /*elements=*/1, /*equal_nan=*/false);
  }
  return layout;
}

}  // namespace

SeenKeys::SeenKeys(
    const DatasetAttributes& attributes,
    const tensorflow::DataTypeVector& input_types,
    const std::vector<tensorflow::PartialTensorShape>& input_shapes)
    : attributes_(attributes), lengths_(attributes.dense_keys.size(), -1) {
  const std::vector<int64_t>&values = attributes.key_values,
        &splits = attributes.key_splits;
  const int64_t components = input_types.size(), columns = values.size();
  Require(values.size() == splits.size(),
          "key_splits must have an entry for each of key_values");
  Require(attributes.shard_index < attributes.shard_count,
          "shard_index must be below shard_count");
  for (int64_t c = 0; c < columns; ++c) {
    Require(values[c] >= 0 && values[c] < components && splits[c] < components,
            "key_values and key_splits must name components of the input");
    // The input's shapes can be vaguer than those that Python gave the output.
    const auto& outputs = attributes.output_shapes;
    const tensorflow::PartialTensorShape& given =
        (values[c] < static_cast<int64_t>(outputs.size())
             ? outputs
             : input_shapes)[values[c]];
    tensorflow::TensorShape& shape = shapes_.emplace_back();
    if (splits[c] < 0) {
      Require(given.dims() >= attributes.batched,
              "A key must have a known rank");
      for (int d = attributes.batched; d < given.dims(); ++d) {
        ThrowIfError(shape.AddDimWithStatus(given.dim_size(d)));
      }
    }
    held_.Add(input_types[values[c]], shape.num_elements(),
              attributes.equal_nan);
    held_.columns.back().has_runs = splits[c] >= 0;
  }
  for (const int64_t c : attributes.dense_keys) {
    Require(c >= 0 && c < columns && splits[c] >= 0,
            "dense_keys must name columns that have splits");
  }
  dtypes_ = held_.dtypes;
  keys_ = held_.columns;
  if (attributes.digest) held_ = LayoutOfDigests(keys_);
  table_ = held_.NewTable();
}

void SeenKeys::ReadDense(size_t c, const tensorflow::Tensor& values) {
  const tensorflow::TensorShape& shape = shapes_[c];
  const bool batched = attributes_.batched;
  bool fits = values.dims() == batched + shape.dims();
  for (int d = 0; fits && d < shape.dims(); ++d) {
    fits = values.dim_size(batched + d) == shape.dim_size(d);
  }
  if (!fits) {
    Refuse("key must give one key for each record, of shape ",
           shape.DebugString(), ", but gives a tensor of shape ",
           values.shape().DebugString());
  }
  keys_[c].data = values.data();
  keys_[c].count = batched ? values.dim_size(0) : 1;
}

void SeenKeys::ReadRuns(size_t c, const tensorflow::Tensor& values,
                        const tensorflow::Tensor& splits) {
  keys_[c] = RunsIn(values, splits);
  keys_[c].equal_nan = attributes_.equal_nan;
}

void SeenKeys::CheckLengths() {
  next_lengths_ = lengths_;
  for (size_t i = 0; i < lengths_.size(); ++i) {
    const Segments& rows = keys_[attributes_.dense_keys[i]].splits;
    if (rows.count == 0) continue;
    next_lengths_[i] = rows.Start(1);
    Require(lengths_[i] < 0 || lengths_[i] == rows.Start(1),
            "The shape of a dense key changed between batches, from ",
            lengths_[i], " to ", rows.Start(1),
            " elements a record, as it does after padded_batch. Padding would "
            "make equal records differ. Call drop_duplicates before padding, "
            "or give a ragged key, as with key=lambda x: "
            "tf.RaggedTensor.from_tensor(x, padding=0).");
  }
}

int64_t SeenKeys::Read(const Element& element) {
  for (size_t c = 0; c < keys_.size(); ++c) {
    const tensorflow::Tensor& values = element.at(attributes_.key_values[c]);
    Require(values.dtype() == dtypes_[c], "key must keep its dtype");
    if (const int64_t splits = attributes_.key_splits[c]; splits >= 0) {
      ReadRuns(c, values, element.at(splits));
    } else {
      ReadDense(c, values);
    }
    Require(keys_[c].count == (attributes_.batched ? keys_[0].count : 1) &&
                keys_[c].count <= kMaxKeys,
            "key must give one key for each record");
  }
  if (!lengths_.empty()) CheckLengths();
  return keys_[0].count;
}

// Returns the keys in the form that the table stores. It fills `digests` and
// `nans` if sharding or `digest` needs them.
const cpu::Records& SeenKeys::StoredForm(const cpu::Context& cpu,
                                         cpu::Digest* digests, float* nans) {
  if (needs_digests()) cpu::DigestRecords(cpu, keys_, digests, nans);
  if (!attributes_.digest) return keys_;
  for (cpu::Column& column : held_.columns) {
    column.data = column.is_integer() ? static_cast<void*>(digests) : nans;
    column.count = keys_[0].count;
  }
  return held_.columns;
}

bool SeenKeys::IsInShard(const cpu::Digest& digest) const {
  return digest[0] % attributes_.shard_count ==
         static_cast<uint64_t>(attributes_.shard_index);
}

bool SeenKeys::AddRecord(const cpu::Context& cpu) {
  cpu::Digest digest;
  float nan;
  const cpu::Records& key = StoredForm(cpu, &digest, &nan);
  if (needs_digests() && !IsInShard(digest)) return false;
  const int64_t next_id = table_->size();
  return table_->AddOne(key) == next_id;
}

std::vector<int32_t> SeenKeys::AddBatch(const cpu::Context& cpu) {
  const int64_t count = keys_[0].count, hashed = needs_digests() ? count : 0;
  const auto digests = cpu.Allocate<cpu::Digest>(hashed);
  const auto nans = cpu.Allocate<float>(hashed);
  const auto chosen = cpu.Allocate<bool>(hashed);
  const cpu::Records& keys = StoredForm(cpu, digests.data(), nans.data());
  for (int64_t i = 0; i < hashed; ++i) chosen[i] = IsInShard(digests[i]);
  const auto fresh = table_->FindNew(cpu, keys, chosen.data(), nullptr);
  const int32_t* first = fresh.groups.first.data();
  std::vector<int32_t> rows(first, first + fresh.groups.count);
  table_->Append(cpu, keys, fresh);
  lengths_.swap(next_lengths_);
  return rows;
}

std::string SeenKeys::Settings() const {
  const std::string shard =
      attributes_.shard_count == 1
          ? "None"
          : absl::StrCat("(", attributes_.shard_count, ", ",
                         attributes_.shard_index, ")");
  return absl::StrCat("shard=", shard,
                      " and digest=", attributes_.digest ? "True" : "False");
}

void SeenKeys::Save(const cpu::Context& cpu, const std::string& prefix,
                    tensorflow::data::IteratorStateWriter& writer) const {
  ThrowIfError(
      writer.WriteScalar(prefix, "settings", tensorflow::tstring(Settings())));
  for (size_t i = 0; i < lengths_.size(); ++i) {
    ThrowIfError(
        writer.WriteScalar(prefix, absl::StrCat("length_", i), lengths_[i]));
  }
  SavePages(cpu, held_, *table_, prefix, writer);
}

void SeenKeys::Restore(const cpu::Context& cpu, const std::string& prefix,
                       tensorflow::data::IteratorStateReader& reader) {
  const auto stored =
      ReadOr<tensorflow::tstring>(reader, prefix, "settings", kDefaultSettings);
  Require(stored == Settings(), "The checkpoint is of drop_duplicates with ",
          std::string(stored), ", but this one has ", Settings());
  std::vector<int64_t> lengths(lengths_.size());
  for (size_t i = 0; i < lengths.size(); ++i) {
    lengths[i] =
        ReadOr<int64_t>(reader, prefix, absl::StrCat("length_", i), -1);
  }
  table_ = RestorePages(cpu, held_, prefix, reader);
  lengths_.swap(lengths);
}

}  // namespace tf_unique::ops
