#include "engine/core/parallel.hpp"

#include <algorithm>

#include <oneapi/tbb/parallel_for.h>

namespace uvsplat {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count == 1) {
    task(0);
    return;
  }
  tbb::parallel_for(std::size_t{0}, count, task);
}

void parallel_blocks(std::size_t count, std::size_t block,
                     const std::function<void(std::size_t, std::size_t)>& task) {
  parallel_for((count + block - 1) / block,
               [&](std::size_t i) { task(i * block, std::min(count, (i + 1) * block)); });
}

}  // namespace uvsplat
