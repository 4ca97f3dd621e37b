#include <array>
#include <random>

#include "engine/ops/scale_profile.hpp"
#include "tests/support/cleaning.hpp"
#include "tests/support/pixels.hpp"
#include "tests/unit/clean/reference.hpp"

namespace uvsplat::test {
namespace {

constexpr ImageGeometry geometry{41, 38, 1e-6};
using Planes = std::vector<HostImage>;

/// a + factor · b
HostImage plus(const HostImage& a, double factor, const HostImage& b) {
  return image_of(a.geometry, [&](int x, int y) { return a.at(x, y) + factor * b.at(x, y); });
}

/// By a direct sum. The kernel has the image's geometry, with its origin at the centre.
HostImage convolved(const HostImage& image, const HostImage& kernel) {
  const HostImage nothing(image.geometry);
  return plus(nothing, -1, residual_of({kernel, nothing}, image));
}

HostImage kernel_of(double scale) {
  const HostImage profile = image_of(geometry, [&](int x, int y) {
    return ScaleProfile{scale}(std::hypot(x - geometry.centre_x(), y - geometry.centre_y()));
  });
  return plus(HostImage(geometry), 1 / sum_of(profile), profile);
}

HostImage point(int x, int y, double flux) {
  HostImage image(geometry);
  image.at(x, y) = static_cast<float>(flux);
  return image;
}

HostImage gaussian(double x0, double y0, double sigma, double peak) {
  return image_of(geometry, [&](int x, int y) {
    return peak * std::exp(-0.5 * std::pow(std::hypot(x - x0, y - y0) / sigma, 2));
  });
}

/// A set on the host. A member has one PSF, and Taylor terms have 2T − 1.
struct Set {
  Planes psfs;
  Planes residuals;
  Planes models;
  bool taylor = false;
  MinorCycleResult result;
};

/// Three channels of two products, each with sources of its own brightness.
Set channels() {
  Set set;
  std::mt19937 random(5);
  std::uniform_real_distribution<double> flux(0.5, 1);
  for (unsigned channel = 0; channel < 3; ++channel) {
    set.psfs.push_back(random_problem(geometry, 0, channel).psf);
    for (const double sign : {1.0, -0.6}) {
      const HostImage sky = plus(point(9, 30, flux(random)), sign, point(33, 4, flux(random)));
      set.residuals.push_back(convolved(plus(sky, -1, point(0, 17, 0.3)), set.psfs.back()));
    }
  }
  return set;
}

/// Two terms, from three channels whose PSFs narrow with frequency. The sky is linear in it.
Set taylor_terms(const HostImage& constant, const HostImage& slope) {
  Set set{Planes(3, HostImage(geometry)), Planes(2, HostImage(geometry)), {}, true};
  for (const double offset : {-0.3, 0.05, 0.3}) {
    const HostImage psf = gaussian(geometry.centre_x(), geometry.centre_y(), 1 / (1 + offset), 1);
    const HostImage dirty = convolved(plus(constant, offset, slope), psf);
    for (int k = 0; k < 3; ++k) set.psfs[k] = plus(set.psfs[k], std::pow(offset, k) / 3, psf);
    for (int t = 0; t < 2; ++t)
      set.residuals[t] = plus(set.residuals[t], std::pow(offset, t) / 3, dirty);
  }
  return set;
}

Set single_plane(const HostImage& sky) {
  const HostImage psf = random_problem(geometry, 0, 1).psf;
  return {{psf}, {convolved(sky, psf)}};
}

/// Högbom's loop over three joined channels of two products, as plain as can be.
Planes reference_joined(Set set, const MinorCycleSettings& settings, const HostImage& weight) {
  Planes models(6, HostImage(geometry));
  for (int n = 0; n < settings.max_components; ++n) {
    const HostImage metric = image_of(geometry, [&](int x, int y) {
      std::array<double, 2> mean{};
      for (int i = 0; i < 6; ++i)
        mean[i % 2] += settings.joining.channel_weights[i / 2] * set.residuals[i].at(x, y);
      return weight.at(x, y) * std::hypot(mean[0], mean[1]);
    });
    const auto at = std::ranges::max_element(metric.pixels) - metric.pixels.begin();
    Planes taken(6, HostImage(geometry));
    for (int i = 0; i < 6; ++i) {
      for (int c = 0; c < 3; ++c) {
        const double share = settings.gain * settings.joining.spectral_fit[i / 2 * 3 + c];
        taken[i].pixels[at] += static_cast<float>(share * set.residuals[2 * c + i % 2].pixels[at]);
      }
    }
    for (int i = 0; i < 6; ++i) {
      models[i] = plus(models[i], 1, taken[i]);
      set.residuals[i] = residual_of({set.psfs[i / 2], set.residuals[i]}, taken[i]);
    }
  }
  return models;
}

class GeneralClean : public EveryDeconvolver {
 protected:
  Set run(Set set, MinorCycleSettings settings) {
    std::vector<std::unique_ptr<Image>> images;
    const auto keep = [&](const HostImage& image) -> Image& {
      return *images.emplace_back(uploaded(backend, image));
    };
    for (const HostImage& psf : set.psfs) {
      const Image& kept = keep(psf);
      if (set.taylor) settings.joining.psf_moments.push_back(&kept);
    }
    std::vector<CleanPlane> planes;
    for (const HostImage& residual : set.residuals) {
      const Image& psf = *images[set.taylor ? 0 : planes.size() / settings.joining.products];
      planes.push_back({psf, keep(residual), keep(HostImage(residual.geometry))});
    }
    set.result = deconvolver->run(planes, settings, {});
    set.residuals.clear();
    for (const CleanPlane& plane : planes) {
      set.residuals.push_back(backend.download(plane.residual));
      set.models.push_back(backend.download(plane.model));
    }
    last_peak = deconvolver->peak_over_scales(planes, settings, {});
    return set;
  }

  std::optional<double> last_peak;
};

TEST_P(GeneralClean, JoinsChannelsAndProductsAsAPlainLoopDoes) {
  const HostImage weight = image_of(geometry, [](int x, int) { return 1.5 - 0.02 * x; });
  const auto search_weight = uploaded(backend, weight);
  const MinorCycleSettings settings{
      .gain = 0.2,
      .max_components = 25,
      .search_weight = search_weight.get(),
      .joining = {2, {0.5, 0.3, 0.2}, {0.9, 0.2, -0.1, 0.3, 0.4, 0.3, -0.2, 0.4, 0.8}}};
  const Set cleaned = run(channels(), settings);
  const Planes expected = reference_joined(channels(), settings, weight);
  EXPECT_EQ(cleaned.result.stop, MinorCycleStop::component_limit);
  EXPECT_EQ(cleaned.result.components, 25);
  for (int i = 0; i < 6; ++i) EXPECT_LT(largest_difference(cleaned.models[i], expected[i]), 1e-5);
}

TEST_P(GeneralClean, TakesAnExtendedComponentWhole) {
  const HostImage sky = convolved(point(17, 21, 3), kernel_of(12));
  const Set cleaned =
      run(single_plane(sky),
          {.gain = 1, .threshold_jy = 1e-4, .max_components = 9, .multiscale = {true, {12}}});
  EXPECT_EQ(cleaned.result.stop, MinorCycleStop::threshold);
  ASSERT_EQ(cleaned.result.taken.size(), 1);
  const ScaleComponent& taken = cleaned.result.taken.front();
  EXPECT_EQ(std::tuple(taken.x, taken.y, taken.scale), std::tuple(17, 21, 12.0));
  EXPECT_NEAR(taken.flux.at(0), 3, 3e-3);
  EXPECT_LT(largest_difference(cleaned.models[0], sky), 1e-3 * largest_magnitude(sky));
}

TEST_P(GeneralClean, RecoversAnExtendedSourceAndRepeatsExactly) {
  const HostImage sky = plus(gaussian(24, 16, 4, 0.1), 1, point(3, 33, 0.5));
  const Set dirty = single_plane(sky);
  const MinorCycleSettings settings{
      .gain = 0.5, .threshold_jy = 0.004, .max_components = 500, .multiscale = {true}};
  const Set cleaned = run(dirty, settings);
  EXPECT_EQ(cleaned.result.stop, MinorCycleStop::threshold);
  EXPECT_LE(last_peak.value_or(1), 0.004);
  EXPECT_NEAR(sum_of(cleaned.models[0]) / sum_of(sky), 1, 0.03);
  const HostImage left = residual_of({dirty.psfs[0], dirty.residuals[0]}, cleaned.models[0]);
  EXPECT_LT(largest_difference(cleaned.residuals[0], left), 1e-5);

  HostImage listed(geometry);
  for (const ScaleComponent& one : cleaned.result.taken)
    listed = plus(listed, 1, convolved(point(one.x, one.y, one.flux[0]), kernel_of(one.scale)));
  EXPECT_LT(largest_difference(cleaned.models[0], listed), 1e-5);
  EXPECT_EQ(largest_difference(run(dirty, settings).models[0], cleaned.models[0]), 0);
}

TEST_P(GeneralClean, FindsTheTaylorTermsAtEveryScale) {
  const HostImage blob = convolved(point(26, 22, 20), kernel_of(14));
  const HostImage constant = plus(blob, 1, point(7, 8, 1));
  const HostImage slope = plus(point(7, 8, 0.5), -0.7, blob);
  const Set cleaned = run(taylor_terms(constant, slope), {.gain = 0.7,
                                                          .threshold_jy = 2e-3,
                                                          .max_components = 99,
                                                          .multiscale = {true, {0, 14}, 0.5}});
  EXPECT_EQ(cleaned.result.stop, MinorCycleStop::threshold);
  EXPECT_NEAR(cleaned.models[1].at(7, 8) / cleaned.models[0].at(7, 8), 0.5, 0.02);
  EXPECT_NEAR(sum_of(cleaned.models[0]), 21, 0.1);
  EXPECT_NEAR(sum_of(cleaned.models[1]), 0.5 - 14, 0.1);
}

TEST_P(GeneralClean, KeepsToTheMaskAndToTheListedPlaces) {
  const Set dirty = single_plane(gaussian(20, 20, 4, 1));
  const auto mask = uploaded(backend, image_of(geometry, [](int x, int) { return x < 18; }));
  MinorCycleSettings settings{
      .max_components = 12, .mask = mask.get(), .multiscale = {true, {0, 8}}};
  const Set masked = run(dirty, settings);
  EXPECT_EQ(masked.result.components, 12);
  for (const ScaleComponent& one : masked.result.taken) EXPECT_LT(one.x, 18);

  const std::vector<ScaleComponent> places{{20, 20, 8}, {15, 19, 8}, {16, 23, 0}};
  settings.only_at = &places;
  settings.gain = 0.5;
  std::vector<std::tuple<int, int, double>> used;
  for (const ScaleComponent& one : run(dirty, settings).result.taken)
    used.emplace_back(one.x, one.y, one.scale);
  EXPECT_EQ(used, (decltype(used){{16, 23, 0}, {15, 19, 8}}));
}

TEST_P(GeneralClean, SkipsOrStopsAtNegativePeaks) {
  const Set dirty{{point(geometry.centre_x(), geometry.centre_y(), 1)},
                  {plus(point(5, 6, 1), 1, point(30, 31, -0.3))}};
  MinorCycleSettings settings{
      .gain = 0.5, .threshold_jy = 0.1, .max_components = 99, .negatives = Negatives::skip};
  const Set skipped = run(dirty, settings);
  EXPECT_EQ(skipped.result.stop, MinorCycleStop::threshold);
  EXPECT_EQ(largest_difference(skipped.models[0], point(5, 6, 0.9375)), 0);
  settings.negatives = Negatives::stop;
  const Set stopped = run(dirty, settings);
  EXPECT_EQ(stopped.result.stop, MinorCycleStop::negative);
  EXPECT_EQ(largest_difference(stopped.models[0], point(5, 6, 0.75)), 0);
}

TEST_P(GeneralClean, ReportsDivergence) {
  Set dirty = single_plane(point(20, 20, 1));
  const MinorCycleSettings settings{.gain = 1, .max_components = 99, .multiscale = {true, {0}}};
  dirty.psfs[0].at(geometry.centre_x() + 3, geometry.centre_y()) = 3;
  EXPECT_EQ(run(dirty, settings).result.stop, MinorCycleStop::diverged);
  dirty.residuals[0].at(2, 2) = NAN;
  const Set broken = run(dirty, settings);
  EXPECT_EQ(broken.result.stop, MinorCycleStop::diverged);
  EXPECT_EQ(broken.result.components, 0);
}

// Högbom's rounds ask nothing of a back end that Clark's do not, and are slow on a software driver.
INSTANTIATE_TEST_SUITE_P(Clark, GeneralClean,
                         testing::Combine(testing::Values(0), every_platform()),
                         GeneralClean::name);
INSTANTIATE_TEST_SUITE_P(Hogbom, GeneralClean, testing::Values(GeneralClean::ParamType{1, {"cpu"}}),
                         GeneralClean::name);

}  // namespace
}  // namespace uvsplat::test
