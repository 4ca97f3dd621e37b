#include "engine/clean/minor/workspace.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "engine/clean/minor/scale_kernel.hpp"

namespace uvsplat::minor {
namespace {

/// So many shifted PSFs take about as long to subtract as one convolution.
constexpr std::size_t max_direct_points = 200;

/// Allows for the padding of a device's rows.
std::size_t stack_bytes(const ImageGeometry& patch, std::size_t count) {
  return count * sizeof(float) * (patch.width + 63) * patch.height;
}

std::vector<PixelValue> points_of(std::span<const Place> places, std::span<const float> fluxes) {
  std::vector<PixelValue> points;
  points.reserve(places.size());
  for (std::size_t i = 0; i < places.size(); ++i)
    points.push_back({places[i].x, places[i].y, fluxes[i]});
  return points;
}

}  // namespace

Workspace::Workspace(Backend& backend, Primitives& primitives, std::span<const CleanPlane> planes,
                     const MinorCycleSettings& settings, const RunContext& context)
    : backend_(backend),
      primitives_(primitives),
      planes_(planes),
      settings_(settings),
      context_(context),
      geometry_(planes.front().residual.geometry()),
      psfs_(psfs_of(planes, settings.joining)),
      search_(backend.make_image(geometry_)) {}

Convolver& Workspace::convolver() {
  return convolver_ ? *convolver_ : convolver_.emplace(primitives_, psfs_, context_);
}

Image& Workspace::scratch() {
  if (!scratch_) scratch_ = backend_.make_image(geometry_);
  return *scratch_;
}

void Workspace::combine(const std::vector<double>& row, int product, Image& target) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (i > 0 && row[i] == 0) continue;
    backend_.apply(i == 0 ? PixelOperation::assign : PixelOperation::add, target,
                   planes_[i * settings_.joining.products + product].residual, row[i]);
  }
}

Image& Workspace::search_image(const Scale& scale) {
  if (searched_ == &scale) return *search_;
  const auto rows = static_cast<int>(scale.to_peak.size());
  const std::vector<int> products = settings_.joining.searched_products();
  const int parts = rows * static_cast<int>(products.size());
  for (int part = 0; part < parts; ++part) {
    Image& target = part == 0 ? *search_ : scratch();
    if (scale.is_point() || !sum_is_loaded_)
      combine(scale.to_peak[part % rows], products[part / rows], target);
    if (!scale.is_point()) {
      if (!sum_is_loaded_) convolver().load(target, parts == 1 ? RadialFilter{} : scale.spectrum);
      sum_is_loaded_ = parts == 1;
      convolver().filter(scale.spectrum, target);
    }
    if (part > 0) backend_.apply(PixelOperation::hypot, *search_, target);
  }
  if (settings_.search_weight)
    backend_.apply(PixelOperation::multiply, *search_, *settings_.search_weight);
  if (settings_.negatives == Negatives::skip)
    backend_.apply(PixelOperation::positive, *search_, *search_);
  searched_ = &scale;
  return *search_;
}

std::vector<float> Workspace::residuals_at(const Scale& scale, std::span<const Place> places) {
  const bool search_is_residual = searched_ == &scale && planes_.size() == 1 &&
                                  scale.to_peak == Matrix{{1.0}} && !settings_.search_weight;
  if (search_is_residual) return primitives_.values_at(*search_, places);
  std::vector<float> values;
  for (const CleanPlane& plane : planes_) {
    if (!scale.is_point()) {
      if (!sum_is_loaded_ || planes_.size() > 1) convolver().load(plane.residual, scale.spectrum);
      sum_is_loaded_ = false;
      convolver().filter(scale.spectrum, scratch());
    }
    const auto own = primitives_.values_at(scale.is_point() ? plane.residual : scratch(), places);
    values.insert(values.end(), own.begin(), own.end());
  }
  return values;
}

Workspace::Patches Workspace::patches(const Scale& scale, Place reach) {
  if (scale.is_point() && stack_bytes(geometry_, psfs_.size()) <= max_patch_bytes) return {psfs_};
  ImageGeometry shape{2 * std::min(reach.x, geometry_.centre_x()) + 1,
                      2 * std::min(reach.y, geometry_.centre_y()) + 1, geometry_.scale_rad};
  while (stack_bytes(shape, psfs_.size()) > max_patch_bytes)
    (shape.width > shape.height ? shape.width : shape.height) -= 2;
  const RadialFilter twice = squared(scale.spectrum);
  Patches patches;
  for (int i = 0; i < std::ssize(psfs_); ++i) {
    if (!scale.is_point()) convolver().filter_psf(i, twice, scratch());
    Image& patch = *patches.owned.emplace_back(backend_.make_image(shape));
    primitives_.add_copies(scale.is_point() ? *psfs_[i] : scratch(),
                           std::array{Place{shape.centre_x(), shape.centre_y()}}, std::array{1.0F},
                           patch);
    patches.psfs.push_back(&patch);
  }
  return patches;
}

template <class Visitor>
void Workspace::for_each_response(int plane, Visitor&& visit) {
  const int products = settings_.joining.products;
  const int member = plane / products;
  if (settings_.joining.psf_moments.empty()) return visit(member, planes_[plane].residual);
  for (int other = plane % products; other < std::ssize(planes_); other += products)
    visit(member + other / products, planes_[other].residual);
}

void Workspace::move_to_models(const Scale& scale, std::span<const Place> places,
                               std::span<const float> fluxes) {
  searched_ = nullptr;
  sum_is_loaded_ = false;
  std::unique_ptr<Image> kernel;
  if (!scale.is_point()) {
    const HostImage pixels = kernel_image(scale.profile, geometry_.scale_rad);
    kernel = backend_.make_image(pixels.geometry);
    backend_.upload(pixels, *kernel);
  }
  for (int plane = 0; plane < std::ssize(planes_); ++plane) {
    context_.check_stop();
    const auto own = fluxes.subspan(plane * places.size(), places.size());
    Image& model = planes_[plane].model;
    if (!kernel && places.size() <= max_direct_points) {
      backend_.add_points(model, points_of(places, own));
      std::vector<float> negated(own.size());
      std::ranges::transform(own, negated.begin(), std::negate());
      for_each_response(plane, [&](int psf, Image& residual) {
        primitives_.add_copies(*psfs_[psf], places, negated, residual);
      });
      continue;
    }
    // The residuals lose just what the model gains, even where a component crosses the edge.
    backend_.clear(scratch());
    if (kernel) {
      primitives_.add_copies(*kernel, places, own, scratch());
    } else {
      backend_.add_points(scratch(), points_of(places, own));
    }
    backend_.apply(PixelOperation::add, model, scratch());
    convolver().load(scratch());
    for_each_response(
        plane, [&](int psf, Image& residual) { convolver().subtract_through_psf(psf, residual); });
  }
}

}  // namespace uvsplat::minor
