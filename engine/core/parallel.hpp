#pragma once

#include <cstddef>
#include <functional>

namespace uvsplat {

/// Runs task(0) … task(count − 1) on the worker threads, and rethrows what a task throws. Tasks
/// should be coarse: a chunk, a tile or a band of rows.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

/// Runs task(begin, end) over [0, count) in blocks of `block`, whatever the number of threads.
void parallel_blocks(std::size_t count, std::size_t block,
                     const std::function<void(std::size_t, std::size_t)>& task);

}  // namespace uvsplat
