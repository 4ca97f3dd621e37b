#pragma once

#include "engine/core/system.hpp"

namespace uvsplat {

/// While it lives, readers that this thread opens fit their caches and chunks to a run that has so
/// many bytes to spare. From then on, the C library returns freed arrays to the system.
class MemoryLimit {
 public:
  /// 0 sets no limit.
  explicit MemoryLimit(double spare_bytes);
  MemoryLimit(const MemoryLimit&) = delete;
  MemoryLimit& operator=(const MemoryLimit&) = delete;
  ~MemoryLimit();

  // The most for one of each; infinite without a limit.
  static double cache_bytes();
  static double chunk_bytes();
  /// Under a limit, returns the heap's holes to the system.
  static void trim_heap();

 private:
  double outer_bytes_;
};

}  // namespace uvsplat
