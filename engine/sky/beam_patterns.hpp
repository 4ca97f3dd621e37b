#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/samples/samples.hpp"

namespace uvsplat {

/// Which pattern each sample of a chunk has: of_row[row] + of_channel[channel].
struct PatternMap {
  std::vector<int> of_row;
  std::vector<int> of_channel;
};

/// The primary beams of one product's samples, as a numbered set of real patterns: one for each
/// pointing, pair of dishes, step of parallactic angle and step of frequency. A sample sees the sky
/// times its pattern. Any thread may call these.
class BeamPatterns {
 public:
  virtual ~BeamPatterns() = default;

  /// Some of them may have no sample.
  virtual int count() const = 0;
  virtual PatternMap map(const SampleChunk& chunk) const = 0;
  /// How far a pattern's Fourier transform reaches from the origin of the uv plane.
  virtual double reach_wavelengths(int pattern) const = 0;
  /// values[j · l.size() + i] is its value at (l[i], m[j]) from the image's centre. It is smooth
  /// and finite everywhere, even off the sky.
  virtual void evaluate(int pattern, std::span<const double> l, std::span<const double> m,
                        std::span<float> values) const = 0;

  double widest_reach() const {
    double reach = 0;
    for (int i = 0; i < count(); ++i) reach = std::max(reach, reach_wavelengths(i));
    return reach;
  }
};

}  // namespace uvsplat
