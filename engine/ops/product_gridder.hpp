#pragma once

#include "engine/ops/gridder.hpp"

namespace uvsplat {

/// A gridder of several polarisation products at the same places.
class ProductGridder : public Gridder {
 public:
  /// How many products are best gridded together. Their planes share the planes_per_pass() slots.
  virtual int products_per_pass() const = 0;
  /// Chooses the products that later calls are for. Only select() and grid() take more than one:
  /// the grid's slots then hold all the planes of the first product, then of the second, and so on.
  virtual void choose(IndexRange products) = 0;
};

}  // namespace uvsplat
