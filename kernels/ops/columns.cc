#include "kernels/ops/columns.h"

#include <cstdlib>

#include "kernels/ops/errors.h"
#include "kernels/ops/host_memory.h"
#include "kernels/ops/key_types.h"

namespace tf_unique::ops {

Segments SplitsIn(const tensorflow::Tensor& splits, int64_t values) {
  const bool are_int64 = splits.dtype() == tensorflow::DT_INT64;
  Require((are_int64 || splits.dtype() == tensorflow::DT_INT32) &&
              splits.dims() == 1 && splits.NumElements() >= 1 &&
              splits.NumElements() <= kMaxKeys + 1,
          "row_splits must be a vector of 1 to 2^31 int32 or int64");
  const Segments rows{splits.NumElements() - 1, splits.data(), are_int64};
  CheckRowSplits(rows, values);
  return rows;
}

cpu::Column RunsIn(const tensorflow::Tensor& values,
                   const tensorflow::Tensor& splits) {
  Require(values.dims() == 1 && FindKeyType(values.dtype()),
          "The values of ragged keys must be a vector of numbers or strings");
  cpu::Column column = DescribeKeys(values.dtype(), values.data(), {0}, 0);
  column.has_runs = true;
  column.splits = SplitsIn(splits, values.NumElements());
  column.count = column.splits.count;
  return column;
}

tensorflow::Tensor NewHostTensor(tensorflow::DataType dtype,
                                 const tensorflow::TensorShape& shape) {
  RequireHostCouldHold(shape.num_elements(), 1);
  tensorflow::Tensor tensor(dtype, shape);
  if (!tensor.IsInitialized()) throw std::bad_alloc();
  return tensor;
}

// TensorFlow's pool never returns memory to the system, and would keep every
// array that a table has outgrown.
const cpu::Context& LastingContext() {
  class HeapMemory : public Memory {
    void* Allocate(size_t bytes) override {
      return std::aligned_alloc(64, DivideUp(bytes, 64) * 64);
    }
    void Free(void* data, size_t) override { std::free(data); }
  };
  static const cpu::Context context{*new HeapMemory, *new cpu::Tuning};
  return context;
}

}  // namespace tf_unique::ops
