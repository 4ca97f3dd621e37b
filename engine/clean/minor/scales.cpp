#include "engine/clean/minor/scales.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "engine/clean/minor/scale_kernel.hpp"

namespace uvsplat::minor {
namespace {

/// A convolved PSF is highest at its centre. Where that is less than this share of its peak, the
/// data hold next to nothing of the scale, and what remains comes from the PSF's cut-off edges.
constexpr double min_centre_share = 0.9;

double centre_of(Backend& backend, const Image& psf) {
  return backend.pixel(psf, psf.geometry().centre_x(), psf.geometry().centre_y());
}

bool peaks_at_centre(Backend& backend, const Image& psf) {
  return centre_of(backend, psf) > min_centre_share * std::abs(backend.statistics(psf).peak);
}

double min_psf_width(Primitives& primitives, std::span<const Image* const> psfs) {
  double width = max_image_side;
  for (const Image* psf : psfs) width = std::min(width, psf_width(primitives, *psf));
  return width;
}

Matrix channel_fluxes(Backend& backend, std::span<const Image* const> psfs,
                      const std::vector<double>& fit) {
  const std::size_t size = psfs.size();
  Matrix to_flux(size, std::vector<double>(size));
  for (std::size_t j = 0; j < size; ++j) {
    const double centre = centre_of(backend, *psfs[j]);
    for (std::size_t i = 0; i < size; ++i)
      to_flux[i][j] = (fit.empty() ? static_cast<double>(i == j) : fit[i * size + j]) / centre;
  }
  return to_flux;
}

}  // namespace

std::vector<const Image*> psfs_of(std::span<const CleanPlane> planes, const Joining& joining) {
  if (!joining.psf_moments.empty()) return joining.psf_moments;
  std::vector<const Image*> psfs;
  for (std::size_t i = 0; i < planes.size(); i += joining.products) psfs.push_back(&planes[i].psf);
  return psfs;
}

std::vector<double> fingerprint(Backend& backend, std::span<const Image* const> images) {
  std::vector<double> numbers;
  for (const Image* image : images) {
    const ImageStatistics statistics = backend.statistics(*image);
    numbers.insert(numbers.end(), {statistics.sum, statistics.rms});
  }
  return numbers;
}

bool calibrate(Scale& scale, Backend& backend, std::span<const Image* const> psfs,
               const Joining& joining) {
  const bool taylor = !joining.psf_moments.empty();
  const auto sound = [&](const Image* psf) { return peaks_at_centre(backend, *psf); };
  if (!scale.is_point() && !std::ranges::all_of(taylor ? psfs.first(1) : psfs, sound)) return false;
  if (!taylor) {
    scale.to_flux = channel_fluxes(backend, psfs, joining.spectral_fit);
    return true;
  }
  const Matrix hessian = hessian_of(backend, psfs);
  const std::optional<Matrix> rows = search_rows(hessian);
  const std::optional<Matrix> inverse = inverse_of(hessian);
  if (!rows || !inverse) return false;
  scale.to_peak = *rows;
  scale.to_flux = *inverse;
  return true;
}

std::vector<Scale>& ScaleCache::scales_for(Backend& backend, Primitives& primitives,
                                           std::span<const CleanPlane> planes,
                                           const MinorCycleSettings& settings,
                                           const RunContext& context) {
  const Joining& joining = settings.joining;
  const Multiscale& multiscale = settings.multiscale;
  const std::vector<const Image*> psfs = psfs_of(planes, joining);
  Key key{psfs.front()->geometry(), multiscale,      joining.channel_weights,
          joining.spectral_fit,     joining.squared, fingerprint(backend, psfs)};
  if (key == key_) return scales_;

  const Matrix point_rows = search_rows(backend, joining);
  std::vector<double> sizes{0};
  double width = 0;
  if (multiscale.enabled) {
    width =
        multiscale.beam_pixels > 0
            ? std::max(multiscale.beam_pixels, 1.0)
            : min_psf_width(primitives,
                            std::span(psfs).first(joining.psf_moments.empty() ? psfs.size() : 1));
    sizes = choose_scales(multiscale, width, key.geometry);
    context.notice(fmt::format("Scales of {:g} pixels", fmt::join(sizes, ", ")));
  }
  scales_.clear();
  for (const double size : sizes) {
    const ScaleProfile profile{size, multiscale.shape};
    scales_.push_back({profile, scale_bias(size, multiscale.bias, width), kernel_spectrum(profile),
                       size == 0 || joining.psf_moments.empty() || point_rows.size() == 1
                           ? point_rows
                           : Matrix{}});
  }
  key_ = std::move(key);
  return scales_;
}

}  // namespace uvsplat::minor
