// A few real threads. Calls that claim more than it has find it busy.

#ifndef TESTS_NATIVE_THREAD_POOL_H_
#define TESTS_NATIVE_THREAD_POOL_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace tf_unique::test {

class ThreadPool {
 public:
  explicit ThreadPool(int threads) {
    for (int i = 0; i < threads; ++i) {
      threads_.emplace_back([this] {
        while (const auto work = Take()) work();
      });
    }
  }

  ~ThreadPool() {
    for (size_t i = 0; i < threads_.size(); ++i) Schedule(nullptr);
    for (std::thread& thread : threads_) thread.join();
  }

  void Schedule(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(work));
    has_work_.notify_one();
  }

 private:
  std::function<void()> Take() {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [this] { return !queue_.empty(); });
    auto work = std::move(queue_.front());
    queue_.pop_front();
    return work;
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<std::function<void()>> queue_;
  std::vector<std::thread> threads_;
};

}  // namespace tf_unique::test

#endif  // TESTS_NATIVE_THREAD_POOL_H_
