#include "kernels/ops/shapes.h"

#include <vector>

namespace tf_unique::ops {
namespace {

using tensorflow::shape_inference::DimensionHandle;
using tensorflow::shape_inference::ShapeHandle;

// Like InferenceContext::NumElements, but safe from overflow.
int64_t CountElements(InferenceContext* c, ShapeHandle shape) {
  if (!c->RankKnown(shape)) return -1;
  int64_t product = 1;
  for (int i = 0; i < c->Rank(shape); ++i) {
    const int64_t dimension = c->Value(c->Dim(shape, i));
    if (dimension == 0) return 0;
    if (product < 0 || dimension < 0 ||
        __builtin_mul_overflow(product, dimension, &product)) {
      product = -1;
    }
  }
  return product;
}

int RankOfInput(InferenceContext* c, int index) {
  return c->Rank(c->input(index));
}

// `y` is `keys` with a new length at `axis`, or in an unknown place if that is
// negative.
void SetOutputs(InferenceContext* c, const Options& options, ShapeHandle keys,
                int axis, ShapeHandle idx) {
  const int64_t count = CountElements(c, idx);
  CheckKeyCount(count);
  const DimensionHandle length = c->MakeDim(options.size >= 0 ? options.size
                                            : count <= 1      ? count
                                                              : -1);
  ShapeHandle y = c->UnknownShapeOfRank(c->Rank(keys));
  if (axis >= 0) {
    ThrowIfError(c->ReplaceDim(keys, axis, length, &y));
    std::vector<int64_t> dimensions;
    for (int i = 0; i < c->Rank(y); ++i) {
      dimensions.push_back(c->Value(c->Dim(y, i)));
    }
    CheckResultShape(dimensions);
  }
  const ShapeHandle unwanted = c->Vector(int64_t{0});
  c->set_output(kY, y);
  c->set_output(kIdx, options.with_idx ? idx : unwanted);
  c->set_output(kIndices, options.with_indices ? c->Vector(length) : unwanted);
  c->set_output(kCount, options.with_count ? c->Vector(length) : unwanted);
}

void SetForElements(InferenceContext* c, const Options& options,
                    ShapeHandle x) {
  SetOutputs(c, options, c->UnknownShapeOfRank(1), 0, x);
}

}  // namespace

void InferForVector(InferenceContext* c, const Options& options) {
  CheckIsVector(RankOfInput(c, 0));
  SetForElements(c, options, c->Vector(c->Dim(c->input(0), 0)));
}

void InferForAxis(InferenceContext* c, const Options& options) {
  const int64_t entries = CountElements(c, c->input(1));
  CheckAxisShape(options, RankOfInput(c, 1), entries);
  const int fill_values = c->num_inputs() - 2;
  if (fill_values > 0) CheckFillValue(options, fill_values, RankOfInput(c, 2));
  const ShapeHandle x = c->input(0);
  if (options.flatten) return SetForElements(c, options, x);
  if (entries == 0) return InferForVector(c, options);

  int axis = c->Rank(x) == 1 ? 0 : -1;
  const tensorflow::Tensor* value = c->input_tensor(1);
  if (value != nullptr && c->RankKnown(x)) {
    axis = ResolveAxis(*value, c->Rank(x));
  }
  SetOutputs(c, options, x, axis,
             c->Vector(axis >= 0 ? c->Dim(x, axis) : c->UnknownDim()));
}

void InferForRows(InferenceContext* c, const Options& options) {
  CheckRowShapes(options, RankOfInput(c, 0), RankOfInput(c, 1),
                 CountElements(c, c->input(1)));
  ShapeHandle x;
  ThrowIfError(c->WithRank(c->input(0), options.ragged ? 1 : 2, &x));
  DimensionHandle splits;
  if (options.ragged) {
    splits = c->Dim(c->input(1), 0);
  } else {
    ThrowIfError(c->Add(c->Dim(x, 0), 1, &splits));
  }
  c->set_output(kYSplits, c->Vector(splits));
  SetForElements(c, options, x);
}

}  // namespace tf_unique::ops
