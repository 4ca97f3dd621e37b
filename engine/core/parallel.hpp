#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>

namespace uvsplat {

/// Limits the worker threads while it lives. Without one, there is a thread for each core that the
/// process may use.
class ThreadLimit {
 public:
  /// 0 sets no limit.
  explicit ThreadLimit(int threads);

 private:
  std::shared_ptr<void> control_;
};

int thread_count();

/// Runs task(0) … task(count − 1) on the worker threads, and rethrows what a task throws. Tasks
/// should be coarse: a chunk, a tile or a band of rows.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

/// Runs task(begin, end) over [0, count) in blocks of `block`, whatever the number of threads.
void parallel_blocks(std::size_t count, std::size_t block,
                     const std::function<void(std::size_t, std::size_t)>& task);

/// Runs `here` on this thread while a worker, if one is free, runs `elsewhere`. It waits for both,
/// and rethrows what either throws.
void run_alongside(const std::function<void()>& here, const std::function<void()>& elsewhere);

/// Runs work(0) … work(count − 1) side by side, and after each finish(i), in order and one at a
/// time, on any thread. No more than `max_open` are begun and not finished. After an exception it
/// begins no more, and rethrows.
void parallel_in_order(std::size_t count, std::size_t max_open,
                       const std::function<void(std::size_t)>& work,
                       const std::function<void(std::size_t)>& finish);

/// Fills with several threads, which also share the cost of first touching the memory.
template <class T>
void parallel_fill(std::span<T> values, const T& value) {
  parallel_blocks(values.size(), (std::size_t{2} << 20) / sizeof(T),
                  [&](std::size_t first, std::size_t end) {
                    std::fill(values.data() + first, values.data() + end, value);
                  });
}

}  // namespace uvsplat
