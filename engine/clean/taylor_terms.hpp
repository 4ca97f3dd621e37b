#pragma once

#include <map>
#include <vector>

#include "engine/ops/measurement_operator.hpp"

namespace uvsplat {

/// The inverse, by rows, of the matrix whose element (i, j) is the weighted mean of xⁱ⁺ʲ. There
/// must be at least as many frequencies as terms.
std::vector<double> inverse_moment_matrix(const std::map<double, double>& weight_at_hz,
                                          double reference_hz, int terms);

/// Images and predicts with the powers of x = (ν − ν₀)/ν₀ (Rau and Cornwell 2011). A call takes one
/// product, and image k of its list goes with xᵏ.
class TaylorTerms final : public OperatorWrapper {
 public:
  TaylorTerms(std::shared_ptr<MeasurementOperator> inner, double reference_hz)
      : OperatorWrapper(std::move(inner)), reference_hz_(reference_hz) {}

  Values forward(const ImageList<const Image>& models, const RunContext& context) override;
  void adjoint(const Values& values, const ImageList<Image>& images,
               const RunContext& context) override;

 private:
  double reference_hz_;
};

}  // namespace uvsplat
