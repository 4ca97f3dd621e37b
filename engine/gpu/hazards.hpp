#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace uvsplat::gpu {

/// A command's use of some bytes of a buffer, or of some layers of a texture.
struct Access {
  std::uint64_t handle = 0;
  std::size_t begin = 0;
  std::size_t end = SIZE_MAX;
  bool writes = false;

  bool conflicts_with(const Access& other) const {
    return handle == other.handle && (writes || other.writes) && begin < other.end &&
           other.begin < end;
  }
};

/// What the commands since the last barrier use.
class Hazards {
 public:
  /// Takes in the next command, and returns whether it needs a barrier first.
  bool add(std::span<const Access> accesses) {
    const auto conflicts = [&](const Access& own) {
      return std::ranges::any_of(open_, [&](const Access& old) { return own.conflicts_with(old); });
    };
    const bool barrier =
        forced_ || open_.size() > max_open || std::ranges::any_of(accesses, conflicts);
    if (barrier) open_.clear();
    forced_ = false;
    open_.insert(open_.end(), accesses.begin(), accesses.end());
    return barrier;
  }

  void force_barrier() { forced_ = true; }

  /// Its memory may now come back under another handle.
  void retire(std::uint64_t handle) {
    if (std::ranges::count(open_, handle, &Access::handle) > 0) force_barrier();
  }

 private:
  /// Bounds the search.
  static constexpr std::size_t max_open = 256;

  std::vector<Access> open_;
  bool forced_ = false;
};

}  // namespace uvsplat::gpu
