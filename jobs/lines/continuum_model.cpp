#include "jobs/lines/continuum_model.hpp"

#include <cmath>

#include "engine/clean/blend.hpp"

namespace uvsplat {

HostImage ContinuumModel::at(std::size_t product, double frequency_hz) const {
  const auto& [reference_hz, terms] = products[product];
  HostImage sum = terms.front();
  for (int term = 1; term < std::ssize(terms); ++term)
    blend(sum, terms[term], 1, std::pow(frequency_hz / reference_hz - 1, term));
  return sum;
}

}  // namespace uvsplat
