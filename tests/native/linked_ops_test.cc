// A program that only depends on //:ops, and names nothing in it, runs the ops.

#include <iostream>

#include "tensorflow/core/framework/device.h"
#include "tensorflow/core/framework/device_factory.h"
#include "tensorflow/core/framework/node_def_builder.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/public/session_options.h"

int main() {
  namespace tf = tensorflow;
  tf::NodeDef node;
  TF_CHECK_OK(tf::NodeDefBuilder("unique", "TfUnique>Unique")
                  .Input("x", 0, tf::DT_INT64)
                  .Finalize(&node));
  const auto cpu =
      tf::DeviceFactory::NewDevice("CPU", {}, "/job:test/replica:0/task:0");
  absl::Status status;
  const auto kernel =
      tf::CreateOpKernel(tf::DEVICE_CPU, cpu.get(), cpu->GetAllocator({}), node,
                         /*graph_def_version=*/0, &status);
  TF_CHECK_OK(status);

  tf::Tensor x(tf::DT_INT64, {3});
  x.vec<int64_t>().setValues({7, 5, 7});
  const tf::TensorValue inputs[] = {tf::TensorValue(&x)};
  const tf::AllocatorAttributes outputs[4];
  tf::OpKernelContext::Params parameters;
  parameters.device = cpu.get();
  parameters.op_kernel = kernel.get();
  parameters.inputs = inputs;
  parameters.output_attr_array = outputs;
  tf::OpKernelContext context(&parameters);
  kernel->Compute(&context);
  TF_CHECK_OK(context.status());

  const std::string y = context.mutable_output(0)->SummarizeValue(3);
  std::cout << "y is " << y << "\n";
  return y != "7 5";
}
