#include "engine/core/parallel.hpp"

#include <algorithm>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

#include "engine/core/alongside.hpp"

namespace uvsplat {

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
  tbb::parallel_for(std::size_t{0}, count, task);
}

void run_alongside(const std::function<void()>& here, const std::function<void()>& elsewhere) {
  tbb::task_group group;
  group.run(elsewhere);
  group.run_and_wait(here);
}

void parallel_blocks(std::size_t count, std::size_t block,
                     const std::function<void(std::size_t, std::size_t)>& task) {
  parallel_for((count + block - 1) / block,
               [&](std::size_t i) { task(i * block, std::min(count, (i + 1) * block)); });
}

}  // namespace uvsplat
