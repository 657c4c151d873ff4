// The ops. SavedModels hold these definitions, so a released op may only gain
// attributes that have defaults.

#include "kernels/ops/shapes.h"
#include "tensorflow/core/framework/op.h"

namespace tf_unique::ops {

// The key type, and the outputs that all ops share. An output that is not asked
// for is not computed, and has the shape [0].
#define TFU_REGISTER_OP(name)                                              \
  REGISTER_OP(name)                                                        \
      .Input("x: T")                                                       \
      .Output("y: T")                                                      \
      .Output("idx: out_idx")                                              \
      .Output("indices: out_idx")                                          \
      .Output("count: out_idx")                                            \
      .Attr(                                                               \
          "T: {bool, int8, int16, int32, int64, uint8, uint16, uint32, "   \
          "uint64, half, bfloat16, float, double, complex64, complex128, " \
          "string}")                                                       \
      .Attr("out_idx: {int32, int64} = DT_INT32")                          \
      .Attr("equal_nan: bool = false")                                     \
      .Attr("with_idx: bool = true")                                       \
      .Attr("with_indices: bool = false")                                  \
      .Attr("with_count: bool = false")

// The elements of a vector. With one input, it is the cheapest to call.
TFU_REGISTER_OP("TfUnique>Unique")
    .Attr("sorted: bool = false")
    .Attr("algorithm: {'auto', 'hash', 'sort'} = 'auto'")
    .SetShapeFn(ShapeFunction<InferForVector>);

// The slices along `axis`. An empty axis means the elements of a vector, or
// with `flatten` those of any tensor. A `size` of -1 means none.
TFU_REGISTER_OP("TfUnique>UniqueV2")
    .Input("axis: Taxis")
    .Input("fill_value: num_fill_values * T")
    .Attr("Taxis: {int32, int64} = DT_INT64")
    .Attr("num_fill_values: int >= 0 = 0")
    .Attr("flatten: bool = false")
    .Attr("sorted: bool = false")
    .Attr("algorithm: {'auto', 'hash', 'sort'} = 'auto'")
    .Attr("size: int = -1")
    .SetShapeFn(ShapeFunction<InferForAxis>);

// As UniqueV2, but only equal neighbours merge.
TFU_REGISTER_OP("TfUnique>UniqueConsecutive")
    .Input("axis: Taxis")
    .Attr("Taxis: {int32, int64} = DT_INT64")
    .Attr("flatten: bool = false")
    .SetShapeFn(ShapeFunction<InferForAxis>);

// Each row alone: of a matrix, with empty `row_splits`, or if `ragged` of a
// vector. `y_splits` divides the results into rows, and `indices` counts
// through all of `x`.
TFU_REGISTER_OP("TfUnique>UniquePerRow")
    .Input("row_splits: Tsplits")
    .Output("y_splits: Tsplits")
    .Attr("Tsplits: {int32, int64} = DT_INT64")
    .Attr("ragged: bool = false")
    .Attr("sorted: bool = false")
    .SetShapeFn(ShapeFunction<InferForRows>);

#undef TFU_REGISTER_OP

}  // namespace tf_unique::ops
