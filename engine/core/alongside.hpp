#pragma once

#include <functional>

namespace uvsplat {

/// Runs `here` on this thread while a worker, if one is free, runs `elsewhere`. It waits for both,
/// and rethrows what either throws.
void run_alongside(const std::function<void()>& here, const std::function<void()>& elsewhere);

}  // namespace uvsplat
