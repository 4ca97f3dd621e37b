#pragma once

#include <vector>

#include "engine/core/polarisation.hpp"
#include "engine/sky/jones_screens.hpp"

namespace uvsplat {

/// The coherency of a sky of 1 Jy in this product and nothing in the others.
Jones coherency_of(Product product, bool circular_feeds);

/// How much of one product's sky the samples of another see: the sum, over at most four terms, of
/// factor · J₁[first] · conj(J₂[second]).
struct MuellerElement {
  struct Term {
    int first = 0;
    int second = 0;
    std::complex<double> factor;
  };
  std::vector<Term> terms;

  std::complex<double> operator()(const Jones& first, const Jones& second) const;
};

MuellerElement mueller_element(Product samples, Product sky, bool circular_feeds);

}  // namespace uvsplat
