// The op behind the optimizers, which runs on the CPU alone. SavedModels hold
// this definition, so it may only gain attributes that have defaults.

#include <algorithm>
#include <cstring>
#include <deque>
#include <vector>

#include "kernels/cpu/embeddings/row_updates.h"
#include "kernels/ops/columns.h"
#include "kernels/ops/devices.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/registration.h"
#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tensorflow/core/framework/resource_var.h"

namespace tf_unique::ops::update_rows {
namespace {

using tensorflow::OpKernelContext;
using tensorflow::Tensor;
using tensorflow::Var;

// `variables` are a table and its slots, and their number is the UpdateRule.
// `settings` holds the rate, epsilon, 1 - beta_1 and 1 - beta_2.
REGISTER_OP("TfUnique>UpdateRows")
    .Input("variables: N * resource")
    .Input("rows: Trows")
    .Input("gradient: T")
    .Input("settings: T")
    .Attr("N: int >= 2")
    .Attr("T: {float, double}")
    .Attr("Trows: {int32, int64}")
    .SetIsStateful()
    .SetShapeFn(tensorflow::shape_inference::NoOutputs);

class LockedVariables {
 public:
  LockedVariables(OpKernelContext* context, int count) : variables_(count) {
    std::vector<Var*> by_address;
    for (int i = 0; i < count; ++i) {
      const Tensor& handle = context->input(i);
      Require(handle.NumElements() == 1, "A variable must have one handle");
      ThrowIfError(tensorflow::LookupResource(
          context, handle.flat<tensorflow::ResourceHandle>()(0),
          &variables_[i]));
      by_address.push_back(variables_[i].get());
    }
    // TensorFlow's own ops lock in this order too, so none can deadlock.
    std::sort(by_address.begin(), by_address.end());
    Require(std::adjacent_find(by_address.begin(), by_address.end()) ==
                by_address.end(),
            "The table and its slots must be different variables");
    for (Var* variable : by_address) locks_.emplace_back(*variable->mu());
  }

  const Tensor& operator[](int i) const {
    Require(variables_[i]->is_initialized, "A variable is not initialized");
    return *variables_[i]->tensor();
  }

  // A read shares the variable's memory, so it is copied if one is still held.
  void* Writable(int i) const {
    Tensor& tensor = *variables_[i]->tensor();
    if (tensor.NumElements() > 0 && !tensor.RefCountIsOne()) {
      const Tensor copy = NewHostTensor(tensor.dtype(), tensor.shape());
      std::memcpy(copy.data(), tensor.data(), tensor.TotalBytes());
      tensor = copy;
    }
    // A stock gather or scatter sets this, and each read then copies the table.
    variables_[i]->copy_on_read_mode = false;
    return tensor.data();
  }

 private:
  std::vector<tensorflow::core::RefCountPtr<Var>> variables_;
  std::deque<tensorflow::mutex_lock> locks_;
};

template <typename Real>
void Update(OpKernelContext* context) {
  const int count = context->num_inputs() - 3;
  const Tensor &rows = context->input(count),
               &gradient = context->input(count + 1),
               &settings = context->input(count + 2);
  Require(count <= 4 && settings.NumElements() == 4,
          "There must be up to four variables, and four settings");
  const LockedVariables variables(context, count);
  const tensorflow::TensorShape shape = variables[0].shape();
  Require(shape.dims() > 0 && rows.dims() == 1,
          "The table must have rows, and their numbers must be a vector");
  for (int i = 0; i < count; ++i) {
    Require(variables[i].dtype() == gradient.dtype() &&
                variables[i].shape() == shape,
            "Each slot must have the table's shape and the gradient's dtype");
  }
  tensorflow::TensorShape wanted = shape;
  ThrowIfError(wanted.SetDimWithStatus(0, rows.NumElements()));
  if (gradient.shape() != wanted) {
    Refuse("The gradient's values must have the shape ", wanted.DebugString(),
           ", but have ", gradient.shape().DebugString());
  }
  const auto* numbers = static_cast<const Real*>(settings.data());
  cpu::RowUpdate<Real> update{
      static_cast<cpu::UpdateRule>(count),
      {},
      shape.dim_size(0),
      shape.num_elements() / std::max<int64_t>(shape.dim_size(0), 1),
      {rows.data(), rows.dtype() == tensorflow::DT_INT64},
      rows.NumElements(),
      static_cast<const Real*>(gradient.data()),
      numbers[0],
      numbers[1],
      numbers[2],
      numbers[3]};
  for (int i = 0; i < count; ++i) {
    update.arrays[i] = static_cast<Real*>(variables.Writable(i));
  }
  WithCpu(context,
          [&](const cpu::Context& cpu) { cpu::UpdateRows(cpu, update); });
}

class UpdateRows : public tensorflow::OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const bool is_float = input_type(num_inputs() - 1) == tensorflow::DT_FLOAT;
    context->SetStatus(Guarded(
        [&] { is_float ? Update<float>(context) : Update<double>(context); }));
  }
};

[[maybe_unused]] const bool kRegistered = [] {
  RegisterCpuKernel<UpdateRows>("TfUnique>UpdateRows");
  return true;
}();

}  // namespace
}  // namespace tf_unique::ops::update_rows
