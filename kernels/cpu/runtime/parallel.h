// Parallel loops over the caller's pool.
//
// The calling thread takes tasks like any helper, and waits only for tasks that
// another thread is running. It never waits for the pool to start something, so
// a call from inside a busy pool cannot deadlock.

#ifndef KERNELS_CPU_RUNTIME_PARALLEL_H_
#define KERNELS_CPU_RUNTIME_PARALLEL_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

#include "kernels/cpu/runtime/bits.h"
#include "kernels/cpu/runtime/context.h"
#include "kernels/cpu/runtime/vectorize.h"

namespace tf_unique::cpu {

namespace internal {
void RunOnPool(const Context& context, int64_t tasks,
               const std::function<void(int64_t, int)>& body);
}  // namespace internal

// Several tasks a thread even out their speeds.
inline constexpr int64_t kTasksPerThread = 4;

inline int WorkersFor(const Context& context, int64_t tasks) {
  return static_cast<int>(std::clamp<int64_t>(tasks, 1, context.threads));
}

// Calls `body(task, worker)` for each task, starting them in ascending order.
// No two calls at one time share a worker, which is below WorkersFor(). The
// first exception is thrown again here, and the loop has none of its own.
template <typename Body>
void ForEachTask(const Context& context, int64_t tasks, const Body& body) {
  if (WorkersFor(context, tasks) > 1) {
    return internal::RunOnPool(context, tasks, std::cref(body));
  }
  for (int64_t task = 0; task < tasks; ++task) body(task, 0);
}

// Calls a vectorized `loop(begin, end)` on pieces of [0, count).
template <typename Loop>
void ForEachPiece(const Context& context, int64_t count, int64_t piece,
                  const Loop& loop) {
  ForEachTask(context, DivideUp(count, piece), [&](int64_t task, int) {
    Vectorized(context.tuning, loop, task * piece,
               std::min(count, (task + 1) * piece));
  });
}

// The same for a little work on each key. Pieces start at multiples of 32.
template <typename Loop>
void ForEachRange(const Context& context, int64_t count, const Loop& loop) {
  ForEachPiece(context.For(count), count, context.tuning.task_keys, loop);
}

// Calls a vectorized `step(i)` for each i in [0, count).
template <typename Step>
void ForEachIndex(const Context& context, int64_t count, const Step& step) {
  ForEachRange(context, count, [step](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) step(i);
  });
}

// Calls `visit(start, count)` on blocks of [0, total), on many threads. A key
// is as much work as `work_of_key` narrow ones that are in cache.
template <typename Visit>
void ForEachBlock(const Context& context, int64_t total, int64_t work_of_key,
                  const Visit& visit) {
  const int64_t piece =
      RoundToCells(DivideUp(context.tuning.task_keys, work_of_key));
  ForEachPiece(context.For(total * work_of_key), total, piece,
               [&](int64_t begin, int64_t end) {
                 for (int64_t start = begin; start < end; start += kBlockKeys) {
                   visit(start, std::min<int64_t>(kBlockKeys, end - start));
                 }
               });
}

// std::fill_n. A cache line is as much work as a key.
template <typename T>
void Fill(const Context& context, T* array, int64_t count, T value) {
  constexpr int64_t kPerLine = 64 / sizeof(T);
  ForEachPiece(context.For(count / kPerLine), count,
               context.tuning.task_keys * kPerLine / kTasksPerThread,
               [=](int64_t begin, int64_t end) {
                 std::fill(array + begin, array + end, value);
               });
}

// The first i in [0, count) that passes a cheap `test`, or else `count`.
template <typename Test>
int64_t FindFirst(const Context& context, int64_t count, const Test& test) {
  constexpr int64_t kTestsPerKeyOfWork = 8;
  std::atomic<int64_t> first{count};
  ForEachPiece(context.For(count / kTestsPerKeyOfWork), count,
               kTestsPerKeyOfWork * context.tuning.task_keys,
               [test, &first](int64_t begin, int64_t end) {
                 int64_t least = first;
                 if (least < begin) return;
                 const int64_t found =
                     begin + FirstWhere(end - begin, [=](int64_t i) {
                       return test(begin + i);
                     });
                 while (found < std::min(end, least) &&
                        !first.compare_exchange_weak(least, found)) {
                 }
               });
  return first;
}

// Tasks start in order, so a slot is rarely written twice.
inline void LowerAtomically(uint32_t* slot, uint32_t position) {
  uint32_t held = __atomic_load_n(slot, __ATOMIC_RELAXED);
  while (position < held &&
         !__atomic_compare_exchange_n(slot, &held, position, /*weak=*/true,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

// A length for the tiles of a counting sort. Long ones leave long runs to read
// back.
inline int64_t TileKeys(const Context& context, int64_t keys) {
  const int64_t share = keys / (kTasksPerThread * context.threads);
  return std::min(RoundToCells(std::max(share, context.tuning.task_keys)),
                  context.tuning.max_tile_keys);
}

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_RUNTIME_PARALLEL_H_
