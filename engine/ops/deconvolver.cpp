#include "engine/ops/deconvolver.hpp"

#include <numeric>
#include <stdexcept>

namespace uvsplat {

const CleanPlane& only_plane(std::span<const CleanPlane> planes) {
  if (planes.size() != 1) throw std::logic_error("this deconvolver cleans one image at a time");
  const CleanPlane& plane = planes.front();
  const ImageGeometry& geometry = plane.residual.geometry();
  if (plane.psf.geometry() != geometry || plane.model.geometry() != geometry) {
    throw std::logic_error("the PSF, the residual and the model differ in geometry");
  }
  return plane;
}

std::vector<int> Joining::searched_products() const {
  if (!linked.empty()) return linked;
  std::vector<int> all(products);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void MinorCycleSettings::mask_only_above() {
  if (only_above) mask = &only_above();
  only_above = nullptr;
}

}  // namespace uvsplat
