#pragma once

#include <cstdint>
#include <filesystem>

namespace uvsplat {

/// The machine's memory, or less where this process's control group has a limit.
std::uint64_t host_memory_bytes();

/// The least limit of the process's control group and those above it, in either version; the
/// greatest number if there is none. `root` holds proc/ and sys/.
std::uint64_t cgroup_memory_bytes(const std::filesystem::path& root);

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

/// Hands the holes in the heap back to the system, once.
void trim_heap();

/// Has the C library return to the system what is freed, now and from now on. Its heap would
/// otherwise keep one stage's arrays beside those of the next.
void return_freed_memory();

}  // namespace uvsplat
