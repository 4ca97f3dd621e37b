#include "engine/clean/free_offset.hpp"

#include <algorithm>
#include <memory>

namespace uvsplat {
namespace {

double mean_of(Backend& backend, const Image& image) {
  const ImageStatistics statistics = backend.statistics(image);
  return statistics.sum / std::max(static_cast<double>(statistics.pixels), 1.0);
}

}  // namespace

bool FreeOffset::is_needed(Backend& backend, const CleanSet& set, double beam_pixels) {
  constexpr double min_pedestal = 0.05;
  // In a smaller image, the main lobe itself would pass for a pedestal.
  constexpr double min_fringes = 10;
  const Image& psf = set.planes.front().psf;
  return set.joining.psf_moments.empty() && beam_pixels > 0 &&
         std::min(psf.geometry().width, psf.geometry().height) > min_fringes * beam_pixels &&
         mean_of(backend, psf) > min_pedestal;
}

FreeOffset::FreeOffset(Backend& backend, CleanSet whole, HeldOutSamples* held_out)
    : backend_(backend), whole_(std::move(whole)), held_out_(held_out) {
  const ImageGeometry& geometry = whole_.planes.front().psf.geometry();
  HostImage ones(geometry);
  std::ranges::fill(ones.pixels, 1.0F);
  ones_ = backend.make_image(geometry);
  backend.upload(ones, *ones_);
  pedestal_ = mean_of(backend, whole_.planes.front().psf);
  for (const CleanPlane& plane : whole_.planes) {
    std::unique_ptr<Image>& level = level_psfs_[&plane.psf];
    if (level) continue;
    level = backend.make_image(geometry);
    backend.copy(plane.psf, *level);
    remove_mean(*level);
  }
  level_residuals();
}

CleanSet FreeOffset::set() {
  CleanSet level = whole_;
  level.planes.clear();
  for (const CleanPlane& plane : whole_.planes)
    level.planes.push_back({*level_psfs_.at(&plane.psf), plane.residual, plane.model});
  level.update_residuals = [this](const RunContext& context) {
    whole_.update_residuals(context);
    level_residuals();
  };
  return level;
}

std::vector<double> FreeOffset::begin(std::span<Image* const> psfs, const RunContext& context) {
  std::vector<double> shares = held_out_->begin(psfs, context);
  for (Image* psf : psfs) remove_mean(*psf);
  return shares;
}

void FreeOffset::make_residuals(std::span<Image* const> residuals, const RunContext& context) {
  held_out_->make_residuals(residuals, context);
  for (Image* residual : residuals) remove_mean(*residual);
}

double FreeOffset::remove_mean(Image& image) {
  const double mean = mean_of(backend_, image);
  backend_.apply(PixelOperation::add, image, *ones_, -mean);
  return mean;
}

void FreeOffset::level_residuals() {
  for (const CleanPlane& plane : whole_.planes) {
    const double mean = remove_mean(plane.residual);
    if (&plane == whole_.planes.data()) offset_jy_ = mean;
  }
}

}  // namespace uvsplat
