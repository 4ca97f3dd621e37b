#include "engine/core/host_memory.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <string>

#include <malloc.h>
#include <unistd.h>

namespace uvsplat {
namespace {

thread_local double limit_bytes = std::numeric_limits<double>::infinity();

}  // namespace

std::uint64_t cgroup_memory_bytes(const std::filesystem::path& root) {
  std::uint64_t min_bytes = std::numeric_limits<std::uint64_t>::max();
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is number:controllers:path, and version 2 names no controller.
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == line.npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && controllers.find("memory") == line.npos) continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
    for (const auto& name : "." / std::filesystem::path(line.substr(second + 1)).relative_path()) {
      folder /= name;
      for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
        if (std::uint64_t bytes = 0; std::ifstream(folder / file) >> bytes)
          min_bytes = std::min(min_bytes, bytes);
      }
    }
  }
  return min_bytes;
}

std::uint64_t host_memory_bytes() {
  static const std::uint64_t bytes =
      std::min(static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
               cgroup_memory_bytes("/"));
  return bytes;
}

MemoryLimit::MemoryLimit(double spare_bytes) : outer_bytes_(limit_bytes) {
  if (spare_bytes == 0) return;
  limit_bytes = spare_bytes;
  return_freed_memory();
}

MemoryLimit::~MemoryLimit() {
  limit_bytes = outer_bytes_;
}

double MemoryLimit::cache_bytes() {
  return limit_bytes / 128;
}

double MemoryLimit::chunk_bytes() {
  // A few are in flight, and cutting one into output channels can make it four times as large.
  return std::max(limit_bytes / 24, 100e3);
}

void MemoryLimit::trim_heap() {
  if (std::isfinite(limit_bytes)) malloc_trim(0);
}

void trim_heap() {
  malloc_trim(0);
}

void return_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 1 << 18);
  malloc_trim(0);
}

}  // namespace uvsplat
