#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/ops/kernels/kernel.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat::search {

inline constexpr int support = 3;

/// A place on the grid, in cells from its centre.
struct GridPoint {
  float u = 0;
  float v = 0;
};

/// The cells that a place touches along one axis.
struct Taps {
  int first = 0;
  std::array<float, support> weights{};
};

/// The small kernel and the padded grid of every trial's image.
class SearchGrid {
 public:
  SearchGrid(int size, double scale_rad);

  int size() const { return size_; }
  double scale_rad() const { return scale_rad_; }
  /// The grid's, whose centre is the cell side / 2.
  int side() const { return side_; }
  double cells_per_wavelength() const { return side_ * scale_rad_; }
  /// The farthest that a point may lie from the centre.
  double reach() const { return side_ / 2.0 - support / 2.0 - 0.5; }
  Taps taps(float place) const;
  /// For each index of the transform: the factor that makes the noise flat, or zero in the padding.
  const std::vector<float>& correction() const { return correction_; }
  /// The direction cosine, l or m, of such an index.
  double cosine_at(int index) const { return offset_of(index) * scale_rad_; }

 private:
  int offset_of(int index) const { return index < side_ / 2 ? index : index - side_; }

  int size_;
  double scale_rad_;
  int side_;
  std::vector<std::array<float, support>> taps_;  ///< In fine steps across a cell.
  std::vector<float> correction_;
};

struct ImagePeak {
  float value = 0;
  float sum_of_squares = 0;  ///< Of all the pixels.
  int l_index = 0;
  int m_index = 0;
};

/// Grids, transforms and scans many images of the same points. Two real images share one complex
/// transform: a + ib lies at each point, and a* + ib* opposite.
class TrialImager {
 public:
  /// Writes the value at each point for one image. It is called from several threads.
  using Filler = std::function<void(std::size_t image, std::span<Complex> values)>;

  virtual ~TrialImager() = default;
  virtual std::string device() const = 0;
  virtual void set_points(std::span<const GridPoint> points) = 0;
  /// Of each image Σ Re[value · exp(−2πi (ul + vm))].
  virtual std::vector<ImagePeak> find_peaks(std::size_t images, const Filler& fill) = 0;
};

}  // namespace uvsplat::search
