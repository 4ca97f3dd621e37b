#pragma once

#include "engine/ops/product_operators.hpp"

namespace uvsplat {

/// What one product's images are multiplied by.
struct Flattening {
  std::shared_ptr<const Image> screen;  ///< Before a prediction, and after an adjoint.
  double adjoint_factor = 1;
};

/// Operators on the sky as the beam shows it. Where the screen is the inverse of the beam, the
/// noise is then even and the PSF holds, so CLEAN needs to know nothing of beams.
std::unique_ptr<ProductOperators> flatten_noise(Backend& backend,
                                                std::unique_ptr<ProductOperators> operators,
                                                std::vector<Flattening> products);

}  // namespace uvsplat
