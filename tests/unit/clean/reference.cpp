#include "tests/unit/clean/reference.hpp"

#include <random>

#include "tests/support/pixels.hpp"

namespace uvsplat::test {
namespace {

void add_psf(const HostImage& psf, int at_x, int at_y, float flux, HostImage& image) {
  const ImageGeometry& geometry = psf.geometry;
  for (int y = 0; y < geometry.height; ++y) {
    for (int x = 0; x < geometry.width; ++x) {
      const int psf_x = x - at_x + geometry.centre_x();
      const int psf_y = y - at_y + geometry.centre_y();
      if (psf_x < 0 || psf_x >= geometry.width || psf_y < 0 || psf_y >= geometry.height) continue;
      if (geometry.on_sky(x, y)) image.at(x, y) += flux * psf.at(psf_x, psf_y);
    }
  }
}

void add_model(const HostImage& psf, const HostImage& model, float sign, HostImage& image) {
  for (int y = 0; y < model.geometry.height; ++y) {
    for (int x = 0; x < model.geometry.width; ++x) {
      if (model.at(x, y) != 0) add_psf(psf, x, y, sign * model.at(x, y), image);
    }
  }
}

}  // namespace

CleanProblem random_problem(const ImageGeometry& geometry, int sources, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  // Any higher, and the PSF would not be positive definite, so CLEAN would diverge in the end.
  const double sidelobe = 0.25 / std::sqrt(geometry.pixels());
  const HostImage psf = image_of(geometry, [&](int x, int y) {
    const double dx = x - geometry.centre_x();
    const double dy = y - geometry.centre_y();
    if (dx == 0 && dy == 0) return 1.0;
    return 0.4 * std::exp(-0.5 * dx * dx - 0.2 * dx * dy - 0.3 * dy * dy) +
           sidelobe * uniform(random);
  });
  HostImage sky(geometry);
  for (int i = 0; i < sources; ++i) {
    const auto x = static_cast<int>(random() % geometry.width);
    const auto y = static_cast<int>(random() % geometry.height);
    if (geometry.on_sky(x, y)) sky.at(x, y) = i == 0 ? 1 : uniform(random);
  }
  HostImage dirty = image_of(geometry, [&](int, int) { return 1e-3 * uniform(random); });
  add_model(psf, sky, 1, dirty);
  return {psf, dirty};
}

HostImage residual_of(const CleanProblem& problem, const HostImage& model) {
  HostImage residual = problem.dirty;
  add_model(problem.psf, model, -1, residual);
  return residual;
}

Cleaned reference_hogbom(const CleanProblem& problem, const MinorCycleSettings& settings) {
  HostImage residual = problem.dirty;
  Cleaned cleaned{.model = HostImage(residual.geometry)};
  for (;; ++cleaned.result.components) {
    const auto peak =
        std::ranges::max_element(residual.pixels, {}, [](float value) { return std::abs(value); });
    if (std::abs(*peak) <= settings.threshold_jy) return cleaned;
    if (cleaned.result.components == settings.max_components) break;
    const auto index = static_cast<int>(peak - residual.pixels.begin());
    const float flux = static_cast<float>(settings.gain) * *peak;
    cleaned.model.pixels[index] += flux;
    add_psf(problem.psf, index % residual.geometry.width, index / residual.geometry.width, -flux,
            residual);
  }
  cleaned.result.stop = MinorCycleStop::component_limit;
  return cleaned;
}

Cleaned clean(Backend& backend, Deconvolver& deconvolver, const CleanProblem& problem,
              const MinorCycleSettings& settings, const RunContext& context) {
  const auto psf = backend.make_image(problem.psf.geometry);
  const auto residual = backend.make_image(problem.psf.geometry);
  const auto model = backend.make_image(problem.psf.geometry);
  backend.upload(problem.psf, *psf);
  backend.upload(problem.dirty, *residual);
  const CleanPlane plane{*psf, *residual, *model};
  const MinorCycleResult result = deconvolver.run({&plane, 1}, settings, context);
  return {result, backend.download(*model)};
}

}  // namespace uvsplat::test
