#pragma once

#include "engine/ops/measurement_operator.hpp"

namespace uvsplat {

/// What one product's images are multiplied by.
struct Flattening {
  std::shared_ptr<const Image> screen;  ///< Before a prediction, and after an adjoint.
  double adjoint_factor = 1;
};

/// An operator on the sky as the beam shows it. Where the screen is the inverse of the beam, the
/// noise is then even and the PSF holds, so CLEAN needs to know nothing of beams.
class FlatNoise final : public OperatorWrapper {
 public:
  FlatNoise(std::shared_ptr<MeasurementOperator> inner, Backend& backend,
            std::vector<Flattening> products)
      : OperatorWrapper(std::move(inner)), backend_(backend), products_(std::move(products)) {}

  Values forward(const ImageList<const Image>& models, const RunContext& context) override;
  void adjoint(const Values& values, const ImageList<Image>& images,
               const RunContext& context) override;

 private:
  Backend& backend_;
  std::vector<Flattening> products_;
};

}  // namespace uvsplat
