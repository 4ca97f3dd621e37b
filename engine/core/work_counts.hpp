#pragma once

#include <cstdint>

namespace uvsplat {

/// What the host did, and what it asked of a Vulkan device. docs/reference/report.md defines each.
struct WorkCounts {
  double host_seconds = 0;
  std::int64_t uploaded_bytes = 0;
  std::int64_t downloaded_bytes = 0;
  std::int64_t submissions = 0;
  std::int64_t full_waits = 0;
  std::int64_t allocations = 0;
  std::int64_t dispatches = 0;
  std::int64_t draws = 0;
  std::int64_t barriers = 0;

  void add(const WorkCounts& other, int sign = 1) {
    host_seconds += sign * other.host_seconds;
    uploaded_bytes += sign * other.uploaded_bytes;
    downloaded_bytes += sign * other.downloaded_bytes;
    submissions += sign * other.submissions;
    full_waits += sign * other.full_waits;
    allocations += sign * other.allocations;
    dispatches += sign * other.dispatches;
    draws += sign * other.draws;
    barriers += sign * other.barriers;
  }
};

inline WorkCounts operator-(WorkCounts after, const WorkCounts& before) {
  after.add(before, -1);
  return after;
}

}  // namespace uvsplat
