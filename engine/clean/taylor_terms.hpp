#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/ops/measurement_operator.hpp"

namespace uvsplat {

/// The inverse, by rows, of the matrix whose element (i, j) is the weighted mean of xⁱ⁺ʲ. There
/// must be at least as many frequencies as terms.
std::vector<double> inverse_moment_matrix(const std::map<double, double>& weight_at_hz,
                                          double reference_hz, int terms);

/// Images and predicts with the powers of x = (ν − ν₀)/ν₀ (Rau and Cornwell 2011), by changing the
/// values that an operator was prepared for. They are as they were after each call that returns.
class TaylorTerms {
 public:
  /// Both must outlive it.
  TaylorTerms(MeasurementOperator& measurement, SampleSet& samples, double reference_hz)
      : measurement_(measurement), samples_(samples), reference_hz_(reference_hz) {}

  /// Image k is the PSF with its weights multiplied by xᵏ.
  void psf_moments(std::span<Image* const> images, const RunContext& context);
  /// Image t is of xᵗ times the data less Σ xᵏ · models[k]. There may be no models.
  void residuals(std::span<const Image* const> models, std::span<Image* const> images,
                 const RunContext& context);

 private:
  /// Calls visit(chunk's number, sample's index, x) for each sample that is kept.
  template <class Visitor>
  void for_each_kept(Visitor&& visit);
  void image_powers(std::span<Image* const> images, const RunContext& context);

  MeasurementOperator& measurement_;
  SampleSet& samples_;
  double reference_hz_;
};

}  // namespace uvsplat
