#include "kernels/ops/vocabulary/resource.h"

#include "kernels/ops/columns.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/key_types.h"
#include "tensorflow/core/graph/graph_def_builder.h"

namespace tf_unique::ops {
namespace {

cpu::Records LayoutOf(const VocabularySpec& spec) {
  Require(spec.dtypes.size() == spec.shapes.size(),
          "key_shapes must have a shape for each of the ", spec.dtypes.size(),
          " key_dtypes, but has ", spec.shapes.size());
  Require(spec.max_size >= -1 && spec.max_size <= kMaxKeys,
          "max_size must be from 0 to ", kMaxKeys, ", or -1 for none, but is ",
          spec.max_size);
  cpu::Records layout;
  for (size_t c = 0; c < spec.dtypes.size(); ++c) {
    Require(FindKeyType(spec.dtypes[c]), "key_dtypes cannot hold ",
            tensorflow::DataTypeString(spec.dtypes[c]));
    const int64_t elements = spec.shapes[c].num_elements();
    Require(elements <= kMaxKeys && spec.shapes[c].dims() <= 32,
            "A key may have up to ", kMaxKeys,
            " elements in 32 dimensions, but has the shape ",
            spec.shapes[c].DebugString());
    layout.push_back(DescribeKeys(spec.dtypes[c], nullptr, {0, elements}, 0));
    layout.back().equal_nan = spec.equal_nan;
  }
  return layout;
}

}  // namespace

const int64_t* Batch::CountsIn(const tensorflow::Tensor& counts) const {
  if (counts.shape() != shape || counts.dtype() != tensorflow::DT_INT64) {
    Refuse("counts must have one entry for each key, in the shape ",
           shape.DebugString(), ", but has the shape ",
           counts.shape().DebugString());
  }
  return static_cast<const int64_t*>(counts.data());
}

VocabularyResource::VocabularyResource(const VocabularySpec& spec)
    : spec(spec),
      vocabulary(LastingContext().memory, LastingContext().tuning,
                 LayoutOf(spec), spec.max_size) {}

Batch VocabularyResource::ReadBatch(const Columns& columns,
                                    const char* name) const {
  Batch batch{vocabulary.layout()};
  Require(columns.size() == batch.records.size(), name, " must have ",
          batch.records.size(), " columns, but has ", columns.size());
  for (size_t c = 0; c < columns.size(); ++c) {
    const tensorflow::Tensor& column = *columns[c];
    const tensorflow::TensorShape& key_shape = spec.shapes[c];
    if (column.dtype() != spec.dtypes[c] ||
        (key_shape.dims() > 0 &&
         !tensorflow::TensorShapeUtils::EndsWith(column.shape(), key_shape))) {
      Refuse(name, " must be ", tensorflow::DataTypeString(spec.dtypes[c]),
             " and end in the shape of a key, ", key_shape.DebugString(),
             ", but is ", tensorflow::DataTypeString(column.dtype()),
             " of shape ", column.shape().DebugString());
    }
    tensorflow::TensorShape leading;
    for (int d = 0; d < column.dims() - key_shape.dims(); ++d) {
      ThrowIfError(leading.AddDimWithStatus(column.dim_size(d)));
    }
    if (c > 0 && leading != batch.shape) {
      Refuse("The columns of ", name,
             " must have the same leading dimensions, but have ",
             batch.shape.DebugString(), " and ", leading.DebugString());
    }
    Require(leading.num_elements() <= kMaxKeys, name, " must have at most ",
            kMaxKeys, " keys, but has ", leading.num_elements());
    batch.shape = leading;
    batch.records[c].data = column.data();
    batch.records[c].count = leading.num_elements();
  }
  return batch;
}

cpu::Vocabulary::Copies VocabularyResource::NewColumns(
    const tensorflow::TensorShape& shape,
    std::vector<tensorflow::Tensor>& to) const {
  cpu::Vocabulary::Copies copies;
  for (size_t c = 0; c < spec.dtypes.size(); ++c) {
    tensorflow::TensorShape whole = shape;
    ThrowIfError(whole.AppendShapeWithStatus(spec.shapes[c]));
    to.push_back(NewHostTensor(spec.dtypes[c], whole));
    copies.keys.push_back(to.back().data());
  }
  return copies;
}

State VocabularyResource::Export(const cpu::Context& cpu,
                                 bool with_keys) const {
  State state;
  vocabulary.Export(cpu, [&](int64_t size) {
    cpu::Vocabulary::Copies copies;
    if (with_keys) copies = NewColumns({size}, state.keys);
    state.counts = NewHostTensor(tensorflow::DT_INT64, {size});
    copies.counts = state.counts.flat<int64_t>().data();
    return copies;
  });
  return state;
}

void VocabularyResource::Import(const cpu::Context& cpu, const Columns& keys,
                                const tensorflow::Tensor& counts,
                                bool equal_nan) {
  Batch batch = ReadBatch(keys, "keys");
  Require(batch.shape.dims() == 1,
          "keys must have one dimension before those of a key, but has ",
          batch.shape.dims());
  for (Keys& column : batch.records) column.equal_nan = equal_nan;
  vocabulary.Import(cpu, batch.records, batch.CountsIn(counts));
}

absl::Status VocabularyResource::AsGraphDef(
    tensorflow::GraphDefBuilder* builder, tensorflow::Node** handle) const {
  return Guarded([&] {
    const auto options = builder->opts();
    const auto node = [&](const char* op) {
      return tensorflow::NodeBuilder(options.GetNameForOp(op), op,
                                     options.op_registry());
    };
    const auto constant = [&](const tensorflow::Tensor& value) {
      return options.FinalizeBuilder(
          &node("Const").Attr("dtype", value.dtype()).Attr("value", value));
    };
    const State state = Export(LastingContext());
    std::vector<tensorflow::NodeBuilder::NodeOut> keys;
    for (const auto& column : state.keys) keys.push_back(constant(column));
    tensorflow::Node* copy =
        options.FinalizeBuilder(&node("TfUnique>Vocabulary")
                                     .Attr("key_dtypes", spec.dtypes)
                                     .Attr("key_shapes", spec.shapes)
                                     .Attr("equal_nan", vocabulary.equal_nan())
                                     .Attr("max_size", spec.max_size));
    tensorflow::Node* filled =
        options.FinalizeBuilder(&node("TfUnique>VocabularyImport")
                                     .Input(copy)
                                     .Input(keys)
                                     .Input(constant(state.counts)));
    *handle = options.FinalizeBuilder(
        &node("Identity").Input(copy).ControlInput(filled));
    Require(*handle != nullptr, options.StatusToString());
  });
}

}  // namespace tf_unique::ops
