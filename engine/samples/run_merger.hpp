#pragma once

#include <array>
#include <complex>
#include <span>
#include <vector>

#include "engine/core/geometry.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

/// A sample on a baseline's path through time or frequency.
struct PathSample {
  double along = 0;  ///< The time or the frequency.
  Uvw uvw;           ///< In wavelengths.
  double weight = 0;
  std::complex<double> value;
};

/// Replaces a run of samples with the fewest weighted means that keep within an error.
///
/// One mean cancels the first-order error of the PSF and of sources in the field, but not that of
/// noise, so it serves only where samples all but coincide. With k means at the nodes of the
/// Gaussian quadrature of the run's weights, errors cancel below order k for any data and below
/// order 2k for the PSF and a model, and the new weights are still positive.
class RunMerger {
 public:
  static constexpr int max_means = 8;

  RunMerger(const ImageGeometry& geometry, double error);

  /// The most that the fringes of two places differ at any pixel, in radians.
  double phase_between(const Uvw& a, const Uvw& b) const;
  /// About the longest straight run, in those radians, that so many means can stand for.
  double longest_run(int means) const { return longest_runs_[means]; }

  /// Appends at most half as many samples as `run` has, or returns false if so few will not do.
  /// The run is in order along its path.
  bool merge(std::span<const PathSample> run, std::vector<PathSample>& merged);
  /// The largest error bound of the merges so far.
  double worst_error() const { return worst_error_; }

 private:
  /// Coefficients from the constant up.
  using Polynomial = std::array<double, max_means + 1>;
  /// One of the run's monic orthogonal polynomials, and how much of it each quantity holds.
  struct Order {
    Polynomial polynomial{};
    double norm = 0;
    Uvw uvw;
    std::complex<double> value;
  };
  /// The fit's state at one sample.
  struct Node {
    double t;  ///< From −1 to 1.
    double weight;
    double polynomial;
    double previous_polynomial;
    Uvw misfit;
    std::complex<double> value;
  };

  /// Fits one more order, and returns the error bound with that many means.
  double fit_order(int order);
  double error_bound(int means, double misfit, double node_polynomial) const;
  bool append_means(int means, std::span<const PathSample> run,
                    std::vector<PathSample>& merged) const;

  Uvw radians_per_wavelength_;
  double uv_limit_;
  double error_;
  std::array<double, max_means + 1> longest_runs_{};
  double worst_error_ = 0;
  std::array<Order, max_means + 1> orders_;
  std::vector<Node> nodes_;
};

}  // namespace uvsplat
