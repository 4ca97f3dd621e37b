#include "engine/clean/cross_validation.hpp"

#include <algorithm>

#include "engine/clean/minor/scales.hpp"

namespace uvsplat {
namespace {

std::vector<Image*> pointers_to(const std::vector<std::unique_ptr<Image>>& images) {
  std::vector<Image*> pointers(images.size());
  std::ranges::transform(images, pointers.begin(), &std::unique_ptr<Image>::get);
  return pointers;
}

}  // namespace

CrossValidation::CrossValidation(Backend& backend, const CleanSet& set, HeldOutSamples& held_out,
                                 const RunContext& context)
    : backend_(backend), set_(set), held_out_(held_out) {
  const std::vector<const Image*> whole = minor::psfs_of(set.planes, set.joining);
  psfs_ = make_images(whole.size());
  shares_ = held_out.begin(pointers_to(psfs_), context);
  if (!is_possible()) return;
  const std::size_t products = set.joining.products;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const std::size_t member = set.joining.psf_moments.empty() ? i : 0;
    const double share = std::ranges::max(std::span(shares_).subspan(member * products, products));
    backend.apply(PixelOperation::assign, *psfs_[i], *psfs_[i], -share / (1 - share));
    backend.apply(PixelOperation::add, *psfs_[i], *whole[i], 1 / (1 - share));
  }
  for (Images* images : {&held_residuals_, &old_held_residuals_, &old_residuals_, &old_models_})
    *images = make_images(set.planes.size());
  work_ = make_images(2);
  held_out.make_residuals(pointers_to(old_held_residuals_), context);
}

bool CrossValidation::is_possible() const {
  constexpr double max_share = 0.6;
  const double share = std::ranges::max(shares_);
  return share > 0 && share < max_share;
}

CrossValidation::Images CrossValidation::make_images(std::size_t count) const {
  Images images(count);
  for (auto& image : images) image = backend_.make_image(set_.planes.front().model.geometry());
  return images;
}

void CrossValidation::leave_out(Image& image, const Image& held_out, double share) const {
  backend_.apply(PixelOperation::add, image, held_out, -share);
  backend_.apply(PixelOperation::assign, image, image, 1 / (1 - share));
}

CleanSet CrossValidation::begin_trial() {
  CleanSet rest{{}, set_.joining, {}, set_.noise_region};
  const bool has_terms = !rest.joining.psf_moments.empty();
  for (std::size_t i = 0; i < rest.joining.psf_moments.size(); ++i)
    rest.joining.psf_moments[i] = psfs_[i].get();
  for (std::size_t i = 0; i < set_.planes.size(); ++i) {
    const CleanPlane& plane = set_.planes[i];
    backend_.copy(plane.model, *old_models_[i]);
    backend_.copy(plane.residual, *old_residuals_[i]);
    backend_.copy(*old_held_residuals_[i], *held_residuals_[i]);
    leave_out(plane.residual, *held_residuals_[i], shares_[i]);
    const Image& psf = *psfs_[has_terms ? 0 : i / set_.joining.products];
    rest.planes.push_back({psf, plane.residual, plane.model});
  }
  rest.update_residuals = [this](const RunContext& context) {
    set_.update_residuals(context);
    held_out_.make_residuals(pointers_to(held_residuals_), context);
    for (std::size_t i = 0; i < set_.planes.size(); ++i)
      leave_out(set_.planes[i].residual, *held_residuals_[i], shares_[i]);
  };
  return rest;
}

double CrossValidation::inner_product(const Image& a, const Image& b) {
  Image& product = *work_.back();
  backend_.copy(a, product);
  backend_.apply(PixelOperation::multiply, product, b);
  return backend_.statistics(product).sum;
}

/// χ² is quadratic in the model, and its slope is the residual image. So a step δ lowers it by
/// exactly δ · (the residual before + the residual after).
Confirmation CrossValidation::end_trial() {
  const Joining& joining = set_.joining;
  double held_fall = 0;
  double rest_fall = 0;
  double variance = 0;
  for (std::size_t i = 0; i < set_.planes.size(); ++i) {
    const CleanPlane& plane = set_.planes[i];
    const double share = shares_[i];
    backend_.apply(PixelOperation::assign, plane.residual, plane.residual, 1 - share);
    backend_.apply(PixelOperation::add, plane.residual, *held_residuals_[i], share);
    Image& step = *work_.front();
    backend_.copy(plane.model, step);
    backend_.apply(PixelOperation::add, step, *old_models_[i], -1);
    const double before = inner_product(step, *old_held_residuals_[i]);
    const double after = inner_product(step, *held_residuals_[i]);
    const double all =
        inner_product(step, *old_residuals_[i]) + inner_product(step, plane.residual);
    const bool has_terms = !joining.psf_moments.empty();
    const double weight = has_terms ? 1 : joining.channel_weights[i / joining.products];
    held_fall += weight * (before + after);
    rest_fall += weight * (all - share * (before + after)) / (1 - share);
    const Image& noisy = *held_residuals_[has_terms ? i % joining.products : i];
    variance += std::pow(2 * weight * backend_.robust_noise(noisy, set_.noise_region), 2) *
                (before - after);
  }
  if (rest_fall > 0 && variance > 0)
    return {held_fall / rest_fall, held_fall / std::sqrt(variance)};
  return {};
}

void CrossValidation::keep() {
  held_residuals_.swap(old_held_residuals_);
}

void CrossValidation::undo() {
  for (std::size_t i = 0; i < set_.planes.size(); ++i) {
    backend_.copy(*old_models_[i], set_.planes[i].model);
    backend_.copy(*old_residuals_[i], set_.planes[i].residual);
  }
}

}  // namespace uvsplat
