#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

namespace uvsplat {

struct NufftOptions {
  double epsilon = 1e-4;         ///< The most relative L2 error.
  std::string gridder = "auto";  ///< Or raster, binned, gather or cpu.
  std::string device;            ///< A Vulkan device's number, or part of its name.
  std::string kernel;            ///< Such as "kaiser-bessel"; empty for the planner's choice.
  double padding = 0;            ///< The grid's size over the image's; 0 for the planner's choice.
  int threads = 0;               ///< 0 for one on each core.
};

/// The Fourier transform between a complex image of two or three axes and scattered points.
///
/// Images are in C order, and pixel i of an axis of N lies at x = i − ⌊N/2⌋. A point has one
/// coordinate k for each axis, in the same order, in radians a pixel; any finite value will do.
/// Use one Nufft from one thread at a time.
class [[gnu::visibility("default")]] Nufft {
 public:
  /// `points` is [point][axis], and is not needed afterwards.
  Nufft(std::span<const double> points, std::vector<int> shape, const NufftOptions& options = {});
  Nufft(Nufft&& other) noexcept;
  Nufft& operator=(Nufft&& other) noexcept;
  ~Nufft();

  const std::vector<int>& shape() const;
  std::size_t points() const;
  /// The gridder, kernel and grid, in a line.
  std::string describe() const;

  // Each takes a batch, such as the coils of a scanner: any number of whole arrays, end to end.

  /// Type 2: value = Σ image · exp(−i k·x)
  void forward(std::span<const std::complex<float>> images, std::span<std::complex<float>> values,
               const std::stop_token& stop = {});
  /// Type 1: image = Σ value · exp(+i k·x)
  void adjoint(std::span<const std::complex<float>> values, std::span<std::complex<float>> images,
               const std::stop_token& stop = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace uvsplat
