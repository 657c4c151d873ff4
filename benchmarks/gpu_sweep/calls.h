// Makes and times calls on one input, which lies on the GPU.

#ifndef BENCHMARKS_GPU_SWEEP_CALLS_H_
#define BENCHMARKS_GPU_SWEEP_CALLS_H_

#include <cuda_runtime_api.h>

#include <chrono>
#include <memory>
#include <stdexcept>
#include <vector>

#include "benchmarks/gpu_sweep/workloads.h"
#include "kernels/gpu/runtime/recycler.h"
#include "kernels/gpu/unique.h"

namespace tf_unique::benchmarks {

// Each returns y and idx, and kSum also sums a float32 for each key.
enum class Call { kAuto, kSortScan, kSorted, kCounts, kSum };

inline double Now() {
  const auto time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double>(time).count();
}

class Calls {
 public:
  explicit Calls(const Workload& workload)
      : keys_(workload.keys),
        x_(memory_, keys_.total_parts() * keys_.part_bytes),
        y_(memory_, keys_.total_parts() * keys_.part_bytes),
        idx_(memory_, keys_.count),
        count_(memory_, keys_.count) {
    const std::vector<char> bytes = workload.make();
    Copy(x_.data(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
    keys_.data = x_.data();
  }

  double Seconds(Call call, const gpu::Tuning& tuning) {
    const gpu::Context context{memory_, PinnedMemory(), tuning, nullptr};
    Request request{keys_};
    if (call == Call::kSortScan) request.algorithm = Algorithm::kSort;
    request.sorted = call == Call::kSorted;
    request.idx = {idx_.data()};
    request.wants_count = call == Call::kCounts || call == Call::kSum;
    int64_t groups = 0;
    request.allocate_results = [&](int64_t length) {
      groups = length;
      return Results{
          y_.data(), {}, {request.wants_count ? count_.data() : nullptr}};
    };
    const double start = Now();
    gpu::Run(request, context);
    if (call == Call::kSum) {  // Any bits will do as data.
      const Grouping grouping{request.idx,
                              keys_.count,
                              {count_.data()},
                              groups,
                              /*checks_idx=*/false};
      const Keys data{x_.data(), Kind::kFloat, 4, 1, keys_.count};
      gpu::Run(ReduceRequest{grouping, Reduction::kSum, data, y_.data()},
               context);
    }
    Check(cudaStreamSynchronize(nullptr));
    return Now() - start;
  }

  // Throws unless the last call gave the idx of all the calls like it.
  void CheckIdx(Call call) {
    std::vector<int32_t> idx(keys_.count);
    Copy(idx.data(), idx_.data(), 4 * idx.size(), cudaMemcpyDeviceToHost);
    auto& earlier = call == Call::kSorted ? sorted_idx_ : unsorted_idx_;
    if (earlier.empty()) earlier = idx;
    if (idx != earlier) throw std::logic_error("the results differ");
  }

 private:
  static void Check(cudaError_t error) {
    if (error != cudaSuccess)
      throw std::runtime_error(cudaGetErrorString(error));
  }

  static void Copy(void* to, const void* from, size_t bytes,
                   cudaMemcpyKind kind) {
    Check(cudaMemcpyAsync(to, from, bytes, kind, nullptr));
    Check(cudaStreamSynchronize(nullptr));
  }

  static Memory& PinnedMemory() {
    static gpu::Recycler memory([](size_t bytes) {
      void* data;
      Check(cudaMallocHost(&data, bytes));
      return data;
    });
    return memory;
  }

  // As in TensorFlow's pool, only the first calls pay for their memory.
  std::vector<std::shared_ptr<void>> blocks_;
  gpu::Recycler memory_{[this](size_t bytes) {
    void* data;
    Check(cudaMalloc(&data, bytes));
    return blocks_.emplace_back(data, cudaFree).get();
  }};
  Keys keys_;
  const Buffer<char> x_, y_;
  const Buffer<int32_t> idx_, count_;
  std::vector<int32_t> unsorted_idx_, sorted_idx_;
};

}  // namespace tf_unique::benchmarks

#endif  // BENCHMARKS_GPU_SWEEP_CALLS_H_
