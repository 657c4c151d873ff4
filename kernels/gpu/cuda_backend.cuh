// The parallel primitives that the pipeline is written in, on a CUDA stream.
// Tests run the same pipeline on a host backend with the same members.

#ifndef KERNELS_GPU_CUDA_BACKEND_CUH_
#define KERNELS_GPU_CUDA_BACKEND_CUH_

#include <cuda_runtime.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include "kernels/gpu/unique.h"

namespace tf_unique::gpu {

inline void Check(cudaError_t error) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // Or the next call would fail for this one.
  if (error == cudaErrorMemoryAllocation) throw std::bad_alloc();
  throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

inline constexpr int kBlockThreads = 256;

// Blocks start in about ascending order, so early positions tend to reach a
// table first and few slots are lowered twice.
template <typename Step>
__global__ void __launch_bounds__(kBlockThreads)
    ForEachKernel(int64_t count, Step step) {
  const int64_t i = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (i < count) step(i);
}

template <typename Vote, typename Emit>
__global__ void __launch_bounds__(kBlockThreads)
    BallotKernel(int64_t cells, Vote vote, Emit emit) {
  const int64_t i = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (i / 32 >= cells) return;  // Whole warps leave together.
  const uint32_t bits = __ballot_sync(0xFFFFFFFF, vote(i));
  if (i % 32 == 0) emit(i / 32, bits);
}

class CudaBackend {
 public:
  explicit CudaBackend(const Context& context)
      : memory(context.memory),
        tuning(context.tuning),
        stream_(static_cast<cudaStream_t>(context.stream)) {}

  Memory& memory;
  const Tuning& tuning;

  // Calls `step(i)` for each i in [0, count), in any order.
  template <typename Step>
  void ForEach(int64_t count, Step step) const {
    if (count == 0) return;
    ForEachKernel<<<Blocks(count), kBlockThreads, 0, stream_>>>(count, step);
    Check(cudaGetLastError());
  }

  // Calls `emit(cell, bits)` for each cell. Bit j is `vote(32 * cell + j)`.
  template <typename Vote, typename Emit>
  void Ballot(int64_t cells, Vote vote, Emit emit) const {
    BallotKernel<<<Blocks(32 * cells), kBlockThreads, 0, stream_>>>(cells, vote,
                                                                    emit);
    Check(cudaGetLastError());
  }

  // Calls `emit(i, total)` with the join of the int32 values 0 to i.
  template <typename Value, typename Join, typename Emit>
  void Scan(int64_t count, Value value, Join join, Emit emit) const {
    WithStorage([&](void* storage, size_t& bytes) {
      return cub::DeviceScan::InclusiveScan(
          storage, bytes, Values(value),
          thrust::make_tabulate_output_iterator(emit), join,
          static_cast<uint32_t>(count), stream_);
    });
  }

  // Writes the join of `start` and all values.
  template <typename T, typename Value, typename Join>
  void Reduce(int64_t count, Value value, Join join, T start, T* result) const {
    WithStorage([&](void* storage, size_t& bytes) {
      return cub::DeviceReduce::Reduce(storage, bytes, Values(value), result,
                                       count, join, start, stream_);
    });
  }

  // Sorts both arrays stably by the low `bits` of the words, and may replace
  // them by others.
  template <typename Word>
  void SortPairs(int64_t count, int bits, Buffer<Word>& words,
                 Buffer<int32_t>& items) const {
    Buffer<Word> spare_words(memory, count);
    Buffer<int32_t> spare_items(memory, count);
    cub::DoubleBuffer<Word> both_words(words.data(), spare_words.data());
    cub::DoubleBuffer<int32_t> both_items(items.data(), spare_items.data());
    WithStorage([&](void* storage, size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(
          storage, bytes, both_words, both_items, static_cast<uint32_t>(count),
          0, bits, stream_);
    });
    if (both_words.Current() != words.data()) std::swap(words, spare_words);
    if (both_items.Current() != items.data()) std::swap(items, spare_items);
  }

  template <typename Less>
  void StableSort(int64_t count, int32_t* items, Less less) const {
    WithStorage([&](void* storage, size_t& bytes) {
      return cub::DeviceMergeSort::StableSortKeys(storage, bytes, items, count,
                                                  less, stream_);
    });
  }

  void Fill(void* data, int byte, size_t bytes) const {
    Check(cudaMemsetAsync(data, byte, bytes, stream_));
  }

  // The host's array may be freed as soon as this returns.
  void Upload(void* to, const void* from, size_t bytes) const {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream_));
    // The copy has already read pageable memory, but not yet pinned memory.
    cudaPointerAttributes source;
    Check(cudaPointerGetAttributes(&source, from));
    if (source.type != cudaMemoryTypeUnregistered) {
      Check(cudaStreamSynchronize(stream_));
    }
  }

  // Waits for all earlier work.
  template <typename T>
  T Download(const T* from) const {
    T value;
    Check(cudaMemcpyAsync(&value, from, sizeof(T), cudaMemcpyDeviceToHost,
                          stream_));
    Check(cudaStreamSynchronize(stream_));
    return value;
  }

 private:
  // A grid holds 2^39 threads, and no card has as many bytes.
  static unsigned Blocks(int64_t threads) {
    return static_cast<unsigned>(DivideUp(threads, kBlockThreads));
  }

  template <typename Value>
  static auto Values(Value value) {
    return thrust::make_transform_iterator(
        thrust::counting_iterator<int64_t>(0), value);
  }

  // CUB is asked first how much storage it needs.
  template <typename Call>
  void WithStorage(const Call& call) const {
    size_t bytes = 0;
    Check(call(nullptr, bytes));
    const Buffer<char> storage(memory, std::max<size_t>(bytes, 1));
    Check(call(storage.data(), bytes));
  }

  cudaStream_t stream_;
};

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_CUDA_BACKEND_CUH_
