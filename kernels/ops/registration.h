// Adds kernels to TensorFlow's registry, at any time.

#ifndef KERNELS_OPS_REGISTRATION_H_
#define KERNELS_OPS_REGISTRATION_H_

#include <functional>
#include <memory>
#include <utility>

#include "tensorflow/core/framework/kernel_def_builder.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_unique::ops {

using KernelMaker =
    std::function<tensorflow::OpKernel*(tensorflow::OpKernelConstruction*)>;

// Takes over `definition`.
inline void RegisterKernel(const tensorflow::KernelDef* definition,
                           KernelMaker make) {
  struct Factory : tensorflow::kernel_factory::OpKernelFactory {
    tensorflow::OpKernel* Create(
        tensorflow::OpKernelConstruction* context) override {
      return make(context);
    }
    KernelMaker make;
  };
  auto factory = std::make_unique<Factory>();
  factory->make = std::move(make);
  tensorflow::kernel_factory::OpKernelRegistrar(definition, "tf_unique",
                                                std::move(factory));
}

template <typename KernelClass>
void RegisterKernel(const tensorflow::KernelDef* definition) {
  RegisterKernel(definition,
                 [](auto* context) { return new KernelClass(context); });
}

template <typename KernelClass>
void RegisterCpuKernel(const char* op) {
  RegisterKernel<KernelClass>(
      tensorflow::KernelDefBuilder(op).Device(tensorflow::DEVICE_CPU).Build());
}

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_REGISTRATION_H_
