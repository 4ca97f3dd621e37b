#include "engine/core/host_memory.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace uvsplat {
namespace {

thread_local double limit_bytes = std::numeric_limits<double>::infinity();

}  // namespace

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
  if (std::isfinite(limit_bytes)) uvsplat::trim_heap();
}

}  // namespace uvsplat
