#include <cstdlib>
#include <memory>

#include "kernels/cpu/unique.h"
#include "kernels/gpu/pipeline.h"
#include "tests/native/device.h"
#include "tests/native/embedding_checks.h"
#include "tests/native/host_backend.h"
#include "tests/native/record_checks.h"
#include "tests/native/thread_pool.h"
#include "tests/native/vocabulary_checks.h"

namespace tf_unique::test {
namespace {

class HostMemory : public Memory {
  void* Allocate(size_t bytes) override {
    void* data;
    return posix_memalign(&data, 64, bytes) == 0 ? data : nullptr;
  }
  void Free(void* data, size_t) override { std::free(data); }
};

// One for each call, so that a sanitizer sees a late worker that still uses it.
std::unique_ptr<cpu::Pool> NewPool() {
  static ThreadPool threads(3);
  return std::make_unique<cpu::Pool>([](auto work) { threads.Schedule(work); });
}

void RunOnCpu(const AnyRequest& call, const Case& test, Memory& scratch) {
  cpu::Run(call, {scratch, test.cpu_tuning, NewPool().get(), test.threads});
}

void RunGpuPipeline(const AnyRequest& call, const Case& test, Memory& scratch) {
  const auto pool = NewPool();
  const HostBackend backend{
      scratch,
      scratch,
      test.gpu_tuning,
      {scratch, test.cpu_tuning, pool.get(), test.threads}};
  gpu::RunOn(backend, call);
  RequireFewWaits(call, test, backend.waits);
}

}  // namespace

std::vector<Device> Devices() {
  static HostMemory memory;
  std::vector<Test> own_tests = VocabularyTests();
  for (const Test& test : RecordTests()) own_tests.push_back(test);
  for (const Test& test : EmbeddingTests()) own_tests.push_back(test);
  return {{"cpu", /*is_gpu=*/false, memory, RunOnCpu, nullptr, own_tests},
          {"gpu on host", /*is_gpu=*/true, memory, RunGpuPipeline}};
}

}  // namespace tf_unique::test
