#include "engine/core/parallel.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#ifdef UVSPLAT_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace uvsplat {
namespace {

#ifdef UVSPLAT_THREAD_SANITIZER
/// ThreadSanitizer cannot see into oneTBB. This tells it that tasks come after all that preceded
/// their fork and before all that follows their join, and leaves them unordered among themselves.
class ForkAndJoin {
 public:
  ForkAndJoin() { __tsan_release(&fork_); }
  ~ForkAndJoin() { __tsan_acquire(&join_); }

  template <class Task>
  auto ordered(const Task& task) {
    return [this, &task](auto... index) {
      __tsan_acquire(&fork_);
      const std::unique_ptr<char, void (*)(void*)> at_exit(&join_, __tsan_release);
      task(index...);
    };
  }

 private:
  char fork_ = 0;
  char join_ = 0;
};
#else
struct ForkAndJoin {
  template <class Task>
  auto ordered(const Task& task) {
    return std::cref(task);
  }
};
#endif

}  // namespace

ThreadLimit::ThreadLimit(int threads) {
  if (threads == 0) return;
  control_ =
      std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism, threads);
}

int thread_count() {
  const auto allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return std::min(static_cast<int>(allowed), tbb::this_task_arena::max_concurrency());
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count == 1) {
    task(0);
    return;
  }
  ForkAndJoin order;
  tbb::parallel_for(std::size_t{0}, count, order.ordered(task));
}

void run_alongside(const std::function<void()>& here, const std::function<void()>& elsewhere) {
  ForkAndJoin order;
  tbb::task_group group;
  group.run(order.ordered(elsewhere));
  group.run_and_wait(here);
}

void parallel_in_order(std::size_t count, std::size_t max_open,
                       const std::function<void(std::size_t)>& work,
                       const std::function<void(std::size_t)>& finish) {
  std::mutex mutex;
  std::condition_variable advanced;
  std::vector<char> is_ready(count + 1);
  std::size_t begun = 0;
  std::size_t finished = 0;
  std::exception_ptr error;
  // A thread that waits inside a task must not take up another whole one.
  const auto run = [&](const auto& task, std::size_t i, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    std::exception_ptr own;
    try {
      tbb::this_task_arena::isolate([&] { task(i); });
    } catch (...) {
      own = std::current_exception();
    }
    lock.lock();
    if (!error) error = own;
  };
  parallel_for(std::min<std::size_t>(thread_count(), max_open), [&](std::size_t /*lane*/) {
    std::unique_lock lock(mutex);
    while (true) {
      advanced.wait(lock, [&] { return error || begun == count || begun < finished + max_open; });
      if (error || begun == count) return;
      const std::size_t own = begun++;
      run(work, own, lock);
      is_ready[own] = 1;
      while (!error && std::exchange(is_ready[finished], 0) != 0) {
        run(finish, finished, lock);
        ++finished;
        advanced.notify_all();
      }
      advanced.notify_all();
    }
  });
  if (error) std::rethrow_exception(error);
}

void parallel_blocks(std::size_t count, std::size_t block,
                     const std::function<void(std::size_t, std::size_t)>& task) {
  parallel_for((count + block - 1) / block,
               [&](std::size_t i) { task(i * block, std::min(count, (i + 1) * block)); });
}

}  // namespace uvsplat
