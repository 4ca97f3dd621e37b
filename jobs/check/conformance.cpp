#include "jobs/check/conformance.hpp"

#include <cmath>
#include <random>

#include "compute/methods/method_choice.hpp"
#include "engine/samples/verify.hpp"

namespace uvsplat::check {
namespace {

constexpr ImageGeometry clean_geometry{100, 72, 1e-6};

/// Keeps a NaN, which std::max would lose.
void keep_worst(Error& error, double value) {
  if (std::isnan(value) || value > error.value) error.value = value;
}

double relative_difference(const HostImage& image, const HostImage& truth) {
  double differences = 0;
  double squares = 0;
  for (std::size_t i = 0; i < truth.pixels.size(); ++i) {
    differences += std::pow(image.exact(i) - truth.exact(i), 2);
    squares += std::pow(truth.exact(i), 2);
  }
  return std::sqrt(differences / squares);
}

std::unique_ptr<Image> uploaded(Backend& backend, const HostImage& pixels) {
  auto image = backend.make_image(pixels.geometry);
  backend.upload(pixels, *image);
  return image;
}

void add_gaussian(HostImage& image, double centre_x, double centre_y, double sigma, double peak) {
  for (int y = 0; y < image.geometry.height; ++y) {
    for (int x = 0; x < image.geometry.width; ++x) {
      const double radius = std::hypot(x - centre_x, y - centre_y) / sigma;
      image.at(x, y) += static_cast<float>(peak * std::exp(-radius * radius / 2));
    }
  }
}

/// The sources lie between pixels, so that no two peaks are equal.
HostImage model_of_sources(const DeconvolverEntry& deconvolver, bool multiscale, Backend& backend,
                           const RunContext& context) {
  constexpr double sigma = 1.5;
  HostImage beam(clean_geometry);
  add_gaussian(beam, clean_geometry.centre_x(), clean_geometry.centre_y(), sigma, 1);
  HostImage dirty(clean_geometry);
  add_gaussian(dirty, 20.2, 50.1, sigma, 1);
  add_gaussian(dirty, 97.3, 2.15, sigma, -0.63);
  add_gaussian(dirty, 58.35, 30.2, 4, 0.45);
  const auto psf = uploaded(backend, beam);
  const auto residual = uploaded(backend, dirty);
  const auto model = backend.make_image(clean_geometry);
  MinorCycleSettings settings;
  settings.threshold_jy = 0.01;
  settings.max_components = 60;
  settings.multiscale.enabled = multiscale;
  settings.multiscale.scales = {0, 12};
  const CleanPlane plane{*psf, *residual, *model};
  deconvolver.make(backend)->run({&plane, 1}, settings, context);
  return backend.download(*model);
}

}  // namespace

Errors check_operator(const GridderEntry& gridder, Backend& backend, const OperatorCase& setting,
                      const RunContext& context) {
  const ImageGeometry geometry = setting.field.geometry();
  OperatorRequest request{&gridder, &backend, geometry, setting.epsilon};
  request.benchmark = true;
  std::vector<SampleSet> samples(setting.products);
  std::vector<HostImage> skies(setting.products, HostImage(geometry));
  std::vector<std::unique_ptr<Image>> owned;
  std::vector<Image*> models;
  std::vector<Image*> images;
  for (int i = 0; i < setting.products; ++i) {
    samples[i] = setting.field.observe(i);
    request.samples.push_back(&samples[i]);
    request.products.push_back(static_cast<Product>(i));
    // The errors are largest in a corner.
    skies[i].at(0, 0) = skies[i].at(geometry.centre_x() + i, geometry.centre_y() - 3) = 1;
    models.push_back(owned.emplace_back(uploaded(backend, skies[i])).get());
    images.push_back(owned.emplace_back(backend.make_image(geometry)).get());
  }
  request.extent = measure_extent(samples.front());
  const MethodPlan plan = choose_method(request, {setting.method});
  Error adjoint{"adjoint", 0, setting.epsilon};
  Error forward{"forward", 0, setting.epsilon};
  Error rerun{"rerun", 0, gridder.repeatable ? 0 : setting.epsilon};

  std::vector<HostImage> first;
  {
    const auto measurement = plan.make(context);
    measurement->adjoint(Values::data(), images, context);
    const Values predicted = measurement->forward(models, context);
    for (int i = 0; i < setting.products; ++i) {
      const HostImage& dirty = first.emplace_back(backend.download(*images[i]));
      keep_worst(adjoint, DirectPixels(dirty, samples[i], context).check(dirty).error);
      keep_worst(forward,
                 sparse_prediction_error(predicted.download(samples[i], i), skies[i], samples[i]));
      backend.clear(*images[i]);
    }
  }
  plan.make(context)->adjoint(Values::data(), images, context);
  for (int i = 0; i < setting.products; ++i)
    keep_worst(rerun, relative_difference(backend.download(*images[i]), first[i]));
  return {adjoint, forward, rerun};
}

Errors check_deconvolver(const DeconvolverEntry& deconvolver, bool multiscale, Backend& backend,
                         const RunContext& context) {
  const auto model_on = [&](Backend& one) {
    return model_of_sources(deconvolver, multiscale, one, context);
  };
  const HostImage model = model_on(backend);
  return {{"model", relative_difference(model, model_on(*find_gridder("cpu").start({}))), 1e-3},
          {"rerun", relative_difference(model_on(backend), model), 0}};
}

Errors check_statistics(Backend& backend) {
  HostImage noise({301, 203, 1e-6});
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (float& pixel : noise.pixels) pixel = normal(random);
  const auto cpu = find_gridder("cpu").start({});
  const auto own = uploaded(backend, noise);
  const auto twin = uploaded(*cpu, noise);
  const ImageStatistics found = backend.statistics(*own);
  const ImageStatistics truth = cpu->statistics(*twin);
  return {{"peak", std::abs(found.peak / truth.peak - 1), 0},
          {"rms", std::abs(found.rms / truth.rms - 1), 1e-5},
          {"noise", std::abs(backend.robust_noise(*own) / cpu->robust_noise(*twin) - 1), 1e-5}};
}

}  // namespace uvsplat::check
