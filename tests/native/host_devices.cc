#include <cstdlib>

#include "kernels/cpu/unique.h"
#include "kernels/gpu/pipeline.h"
#include "tests/native/device.h"
#include "tests/native/host_backend.h"
#include "tests/native/thread_pool.h"

namespace tf_unique::test {
namespace {

class HostMemory : public Memory {
  void* Allocate(size_t bytes) override {
    void* data;
    return posix_memalign(&data, 64, bytes) == 0 ? data : nullptr;
  }
  void Free(void* data, size_t) override { std::free(data); }
};

cpu::Context CpuContext(const Case& test, Memory& scratch) {
  static ThreadPool pool(3);
  return {scratch, test.cpu_tuning, &pool, test.threads};
}

void RunOnCpu(const Request& request, const Case& test, Memory& scratch) {
  cpu::Unique(request, CpuContext(test, scratch));
}

void RunGpuPipeline(const Request& request, const Case& test, Memory& scratch) {
  const HostBackend backend{scratch, test.gpu_tuning,
                            CpuContext(test, scratch)};
  gpu::Pipeline(backend, request).Run();
  RequireFewWaits(request, backend.waits);
}

}  // namespace

std::vector<Device> Devices() {
  static HostMemory memory;
  return {{"cpu", /*is_gpu=*/false, memory, RunOnCpu},
          {"gpu on host", /*is_gpu=*/true, memory, RunGpuPipeline}};
}

}  // namespace tf_unique::test
