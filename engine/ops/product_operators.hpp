#pragma once

#include <span>

#include "engine/ops/measurement_operator.hpp"

namespace uvsplat {

/// The operators of several polarisation products, whose samples have the same rows and channels.
/// Each product has its own values, weights and prediction.
class ProductOperators {
 public:
  virtual ~ProductOperators() = default;

  virtual MeasurementOperator& of(std::size_t product) = 0;
  /// An image for each product, in one pass over the samples where that is quicker.
  virtual void adjoint(Visibilities which, std::span<Image* const> images,
                       const RunContext& context) = 0;
  /// Whether each product's samples also see the others' skies. Then only the calls on all the
  /// products together count that leakage.
  virtual bool leaks() const { return false; }
  /// Predicts every product, from a model for each.
  virtual void forward(std::span<const Image* const> models, const RunContext& context) {
    for (std::size_t i = 0; i < models.size(); ++i) of(i).forward(*models[i], context);
  }
  /// As MeasurementOperator::rest, for all of them.
  virtual void rest() = 0;
};

/// One operator for each product. Only the last one used keeps its grids; all keep their
/// predictions.
std::unique_ptr<ProductOperators> take_turns(
    std::vector<std::unique_ptr<MeasurementOperator>> operators);

}  // namespace uvsplat
