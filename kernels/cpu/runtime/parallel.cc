#include "kernels/cpu/runtime/parallel.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <utility>

namespace tf_unique::cpu::internal {
namespace {

// The last task usually ends sooner than a sleeping thread could wake. If not,
// its thread may be waiting for a core, and sleeping frees this one for it.
// Yielding would not do: it can hand a whole time slice to another process.
constexpr std::chrono::microseconds kSpinTime{100};

// Outlives the call, for helpers that start late. Those find no task left, and
// so never touch `body`.
class Job : public std::enable_shared_from_this<Job> {
 public:
  Job(const Pool& pool, int workers, int64_t tasks,
      const std::function<void(int64_t, int)>& body)
      : pool_(pool), workers_(workers), tasks_(tasks), body_(body) {}

  void Work(int worker) {
    // Workers wake each other as a tree, so that 64 start in six steps.
    Recruit(2 * worker + 1);
    Recruit(2 * worker + 2);
    int64_t taken = 0;
    for (int64_t task; (task = next_++) < tasks_; ++taken) {
      try {
        if (!failed_) body_(task, worker);
      } catch (...) {
        if (!failed_.exchange(true)) failure_ = std::current_exception();
      }
    }
    if (taken > 0 && (finished_ += taken) == tasks_) {
      const std::lock_guard lock(mutex_);
      all_finished_.notify_one();
    }
  }

  void Finish() {
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (finished_ < tasks_ && std::chrono::steady_clock::now() < deadline) {
    }
    std::unique_lock lock(mutex_);
    all_finished_.wait(lock, [this] { return finished_ == tasks_; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void Recruit(int worker) {
    if (worker >= workers_ || next_ >= tasks_) return;
    try {
      pool_([job = shared_from_this(), worker] { job->Work(worker); });
    } catch (const std::bad_alloc&) {
      // The other workers take this one's share.
    }
  }

  const Pool pool_;
  const int workers_;
  const int64_t tasks_;
  const std::function<void(int64_t, int)>& body_;
  std::atomic<int64_t> next_{0};
  std::atomic<int64_t> finished_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable all_finished_;
};

}  // namespace

void RunOnPool(const Context& context, int64_t tasks,
               const std::function<void(int64_t, int)>& body) {
  std::shared_ptr<Job> job;
  try {
    job = std::make_shared<Job>(*context.pool, WorkersFor(context, tasks),
                                tasks, body);
  } catch (const std::bad_alloc&) {
    for (int64_t task = 0; task < tasks; ++task) body(task, 0);
    return;
  }
  job->Work(0);
  job->Finish();
}

}  // namespace tf_unique::cpu::internal
