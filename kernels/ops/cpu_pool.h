// TensorFlow's intra-op threads, as the CPU's kernels take them.

#ifndef KERNELS_OPS_CPU_POOL_H_
#define KERNELS_OPS_CPU_POOL_H_

#include <algorithm>
#include <utility>

#include "kernels/cpu/runtime/context.h"
#include "tensorflow/core/framework/device_base.h"
#include "tensorflow/core/platform/threadpool.h"
#include "tensorflow/core/util/work_sharder.h"

namespace tf_unique::ops {

struct CpuPool {
  explicit CpuPool(const tensorflow::DeviceBase& device) {
    const auto* cpu = device.tensorflow_cpu_worker_threads();
    pool = [workers = cpu->workers](std::function<void()> work) {
      workers->Schedule(std::move(work));
    };
    // tf.data limits the threads of each op in a pipeline this way.
    threads = std::clamp(tensorflow::GetPerThreadMaxParallelism(), 1,
                         cpu->num_threads);
  }

  cpu::Pool pool;
  int threads;
};

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_CPU_POOL_H_
