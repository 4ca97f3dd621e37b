#pragma once

#include <complex>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "uvsplat/export.hpp"

namespace uvsplat {

/// Pixel (x, y) lies at l = centre_l + (⌊width/2⌋ − x) · pixel_scale_rad, and
/// m = centre_m + (y − ⌊height/2⌋) · pixel_height_rad.
struct OperatorOptions {
  int width = 0;
  int height = 0;
  double pixel_scale_rad = 0;
  double epsilon = 1e-4;  ///< The most relative L2 error.
  std::string gridder = "auto";
  std::string device;  ///< A Vulkan device's number, or part of its name.
  int threads = 0;     ///< 0 for one on each core.

  bool with_w = true;
  // With w, these three need the `cpu` gridder, which `auto` then takes.
  double pixel_height_rad = 0;  ///< 0 for square pixels.
  double centre_l = 0;
  double centre_m = 0;
};

/// The transform between a real image, [y][x], and visibilities, [row][channel]. It is planned and
/// sorted once. Calls from several threads take turns, and a stop throws Interrupted.
class UVSPLAT_EXPORT Operator {
 public:
  /// `uvw_m` is [row][3]. Neither array is needed afterwards.
  Operator(std::span<const double> uvw_m, std::span<const double> frequency_hz,
           const OperatorOptions& options);
  Operator(Operator&& other) noexcept;
  Operator& operator=(Operator&& other) noexcept;
  ~Operator();

  /// The gridder, kernel and grid, in a line.
  std::string describe() const;

  /// image = Σ weight · Re[vis · exp(−2πi (ul + vm + w(n−1)))]. No weights means ones, and a
  /// visibility of weight zero is not read.
  void adjoint(std::span<const std::complex<float>> vis, std::span<const float> weights,
               std::span<float> image, const std::stop_token& stop = {});
  void adjoint(std::span<const std::complex<double>> vis, std::span<const double> weights,
               std::span<double> image, const std::stop_token& stop = {});
  /// vis = Σ image · exp(+2πi (ul + vm + w(n−1))). Pixels beyond the horizon are not read.
  void forward(std::span<const float> image, std::span<std::complex<float>> vis,
               const std::stop_token& stop = {});
  void forward(std::span<const double> image, std::span<std::complex<double>> vis,
               const std::stop_token& stop = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace uvsplat
