#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/samples/samples.hpp"

namespace uvsplat::search {

using Step = std::int64_t;

struct StepRange {
  Step begin = 0;
  Step end = 0;

  int size() const { return static_cast<int>(end - begin); }
};

struct Baseline {
  std::int32_t antenna1 = 0;
  std::int32_t antenna2 = 0;
  Uvw uvw_m;  ///< As last seen.
};

/// One dump of the correlator. Baselines keep their places through a stream, and new ones are added
/// at the end. One that is missing from the stream has no baselines.
struct Integration {
  double time_s = 0;  ///< Modified Julian Date in seconds.
  std::vector<Baseline> baselines;
  std::vector<Complex> value;  ///< As read: [baseline × channels + channel]
  std::vector<float> weight;

  /// What differs from the steady sky, over its variance: [channel × baselines + baseline]
  std::vector<Complex> change;
  /// For each channel, the sum of the inverse variances in `change`; empty until that is made.
  std::vector<float> channel_weight;
  /// For each channel, the power that differs from the steady sky, in units of the noise's.
  std::vector<float> channel_power;

  std::span<const Complex> change_in(int channel) const {
    return std::span(change).subspan(channel * baselines.size(), baselines.size());
  }
};

/// The last `capacity` integrations.
class Ring {
 public:
  explicit Ring(int capacity) : slots_(capacity) {}

  /// Takes the next integration, and leaves the oldest in its place, for its memory.
  void push(Integration& integration);
  Step begin() const { return std::max<Step>(end_ - capacity(), 0); }
  Step end() const { return end_; }
  int capacity() const { return static_cast<int>(slots_.size()); }
  Integration& operator[](Step step) { return slots_[step % capacity()]; }
  const Integration& operator[](Step step) const { return slots_[step % capacity()]; }
  /// Null unless the ring has that integration, and its `change`.
  const Integration* conditioned(Step step) const;
  /// The baselines at this step, or else at the nearest that has any.
  std::span<const Baseline> baselines_near(Step step) const;

 private:
  std::vector<Integration> slots_;
  Step end_ = 0;
};

}  // namespace uvsplat::search
