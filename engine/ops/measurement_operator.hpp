#pragma once

#include "engine/core/run_context.hpp"
#include "engine/ops/backend.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

/// Which values the adjoint images.
enum class Visibilities {
  data,
  ones,      ///< For the PSF.
  residual,  ///< The data less the last forward().
};

/// The transform between an image and the samples that it was prepared for. Those samples must
/// outlive it, and the images come from its back end.
class MeasurementOperator {
 public:
  virtual ~MeasurementOperator() = default;

  /// Takes up changed values and weights. A sample dropped at preparation must stay dropped.
  virtual void reload(const RunContext& context) = 0;
  /// image = Σ weight · Re[V · exp(−2πi (ul + vm + w(n−1)))] / Σ weight
  virtual void adjoint(Visibilities which, Image& image, const RunContext& context) = 0;
  /// The adjoints of the data and of the ones, in one pass over the samples where that is quicker.
  virtual void dirty_and_psf(Image& dirty, Image& psf, const RunContext& context) {
    adjoint(Visibilities::data, dirty, context);
    adjoint(Visibilities::ones, psf, context);
  }
  /// Predicts V = Σ model · exp(+2πi (ul + vm + w(n−1))), and keeps it where it was computed.
  virtual void forward(const Image& model, const RunContext& context) = 0;
  /// The last forward(), laid out as each chunk's values, with zeros for dropped samples.
  virtual std::vector<BulkVector<Complex>> prediction() = 0;
  /// Frees the grids and other working memory until they are next needed, while others work.
  virtual void free_grids() {}
  /// Frees the prediction too, which is then zero.
  virtual void rest() {}
};

}  // namespace uvsplat
