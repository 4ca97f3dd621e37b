#include "engine/clean/minor/convolver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace uvsplat::minor {
namespace {

constexpr int loaded_slot = 0;
constexpr int product_slot = 1;
constexpr int first_psf_slot = 2;
constexpr std::size_t max_kept_bytes = std::size_t{96} << 20;

/// A PSF reaches half the image beyond its edge.
int padded(const Primitives& primitives, int pixels) {
  int length = std::max(pixels + (pixels + 1) / 2, 64);
  while (!primitives.is_transform_length(length)) ++length;
  return length;
}

/// A plain Fourier transform: no w-term, and no kernel whose taper needs undoing.
ImagingPlan plain_plan(const Primitives& primitives, const ImageGeometry& geometry) {
  ImagingPlan plan{.geometry = geometry,
                   .kernel = {.support = 0},
                   .grid_width = padded(primitives, geometry.width),
                   .grid_height = padded(primitives, geometry.height),
                   .planes = {.steps = {0}}};
  // The half plane, with its last two rows.
  plan.extent.max_u = (plan.grid_width / 4.0 + 1) / -plan.cells_per_u();
  plan.extent.max_v = geometry.uv_limit();
  return plan;
}

}  // namespace

Convolver::Convolver(Primitives& primitives, std::vector<const Image*> psfs,
                     const RunContext& context)
    : primitives_(primitives),
      psfs_(std::move(psfs)),
      context_(context),
      plan_(plain_plan(primitives, psfs_.front()->geometry())),
      transform_(primitives.make_transform(plan_)) {
  const CellBox cells = cells_within({});
  if (psfs_.size() * sizeof(Complex) * cells.u.size() * cells.v.size() <= max_kept_bytes)
    kept_.resize(psfs_.size());
  grid_ = transform_->make_grid(cells, first_psf_slot + static_cast<int>(kept_.size()));
}

void Convolver::load(const Image& image, const RadialFilter& widest) {
  transform_->from_image(image, {0, loaded_slot, cells_within(widest)}, *grid_, context_);
}

void Convolver::filter(const RadialFilter& filter, Image& target) {
  transform_->clear(target);
  add_product(loaded_slot, -1, filter, target);
}

void Convolver::filter_psf(int psf, const RadialFilter& filter, Image& target) {
  transform_->clear(target);
  add_product(psf_spectrum(psf, cells_within(filter)), -1, filter, target);
}

void Convolver::subtract_through_psf(int psf, Image& target) {
  const RadialFilter negate{.table = {-1, -1}};
  add_product(loaded_slot, psf_spectrum(psf, cells_within(negate)), negate, target);
}

CellBox Convolver::cells_within(const RadialFilter& filter) const {
  const double cycles = filter.table.back() == 0
                            ? static_cast<double>(filter.table.size()) / filter.steps_per_cycle
                            : 0.5;
  const auto even_reach = [&](int length) {
    return std::min(2 * static_cast<int>(std::ceil(cycles * length / 2)), length / 2);
  };
  const int v = even_reach(plan_.grid_height);
  return {{0, even_reach(plan_.grid_width) + 2}, {-v, v}};
}

int Convolver::psf_spectrum(int psf, const CellBox& cells) {
  if (kept_.empty()) {
    transform_->from_image(*psfs_[psf], {0, product_slot, cells}, *grid_, context_);
    return product_slot;
  }
  const int slot = first_psf_slot + psf;
  if (!kept_[psf])
    transform_->from_image(*psfs_[psf], {0, slot, cells_within({})}, *grid_, context_);
  kept_[psf] = true;
  return slot;
}

void Convolver::add_product(int first, int second, const RadialFilter& filter, Image& target) {
  const CellBox cells = cells_within(filter);
  primitives_.multiply(
      *grid_, {cells, plan_.grid_width, plan_.grid_height, product_slot, first, second}, filter);
  transform_->add_to_image(*grid_, {0, product_slot, cells}, target, context_);
}

}  // namespace uvsplat::minor
