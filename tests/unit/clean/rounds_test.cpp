// What taking many components in one dispatch must keep, and how little it asks of the device.

#include <random>

#include <gmock/gmock.h>

#include "compute/vulkan/vulkan_backend.hpp"
#include "engine/clean/minor/primitives.hpp"
#include "engine/gpu/counters.hpp"
#include "tests/support/cleaning.hpp"
#include "tests/support/pixels.hpp"
#include "tests/unit/clean/reference.hpp"

namespace uvsplat::test {
namespace {

HostImage noise_of(const ImageGeometry& geometry, double sigma, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal(0, sigma);
  return image_of(geometry, [&](int, int) { return normal(random); });
}

/// A round PSF, and points and blobs in noise as it shows them.
CleanProblem extended_problem(int side, double psf_sigma) {
  const ImageGeometry geometry{side, side, 1e-6};
  const auto blob = [&](int x, int y, double x0, double y0, double sigma) {
    const double variance = sigma * sigma + psf_sigma * psf_sigma;
    return std::exp(-0.5 * (std::pow(x - x0, 2) + std::pow(y - y0, 2)) / variance);
  };
  CleanProblem problem{
      image_of(geometry, [&](int x, int y) { return blob(x, y, side / 2.0, side / 2.0, 0); }),
      noise_of(geometry, 1e-3, 1)};
  std::mt19937 random(2);
  std::uniform_real_distribution<double> uniform(0.1, 0.9);
  for (int source = 0; source < 40; ++source) {
    const double x0 = side * uniform(random);
    const double y0 = side * uniform(random);
    const double peak = uniform(random);
    const double sigma = source % 4 == 0 ? 10 * uniform(random) : 0;
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x)
        problem.dirty.at(x, y) += static_cast<float>(peak * blob(x, y, x0, y0, sigma));
    }
  }
  return problem;
}

class Rounds : public testing::TestWithParam<Profile> {
 protected:
  struct Counted {
    WorkCounts work;
    int components;
  };

  /// Of a second cycle like the first, which has filled the pool of memory.
  Counted count(std::string_view name, const std::vector<CleanProblem>& channels,
                MinorCycleSettings settings) {
    const auto deconvolver = find_deconvolver(name).make(backend);
    settings.joining.channel_weights.assign(channels.size(),
                                            1.0 / static_cast<double>(channels.size()));
    std::vector<std::unique_ptr<Image>> images;
    const auto keep = [&](const HostImage& image) -> Image& {
      return *images.emplace_back(uploaded(backend, image));
    };
    std::vector<CleanPlane> planes;
    planes.reserve(channels.size());
    for (const auto& [psf, dirty] : channels)
      planes.push_back({keep(psf), keep(dirty), keep(HostImage(dirty.geometry))});
    deconvolver->run(planes, settings, {});
    for (std::size_t i = 0; i < planes.size(); ++i)
      backend.upload(channels[i].dirty, planes[i].residual);
    backend.device().commands().finish();
    const WorkCounts before = gpu::counts(backend.device());
    const MinorCycleResult result = deconvolver->run(planes, settings, {});
    const WorkCounts work = gpu::counts(backend.device()) - before;
    RecordProperty("components", result.components);
    RecordProperty("dispatches", static_cast<int>(work.dispatches));
    RecordProperty("full_waits", static_cast<int>(work.full_waits));
    return {work, result.components};
  }

  VulkanBackend backend{device_options(GetParam())};
};

// Grating lobes keep lifting faint pixels past the bright ones, which Clark's algorithm overlooks.
TEST_P(Rounds, HogbomTakesTheTruePeakAtEveryStep) {
  const ImageGeometry geometry{150, 130, 1e-6};
  CleanProblem problem{HostImage(geometry), noise_of(geometry, 1, 5)};
  problem.psf.at(75, 65) = 1;
  problem.psf.at(75 + 32, 65 + 7) = problem.psf.at(75 - 32, 65 - 7) = -0.49F;
  const MinorCycleSettings settings{.gain = 1, .max_components = 400};
  const HostImage expected = reference_hogbom(problem, settings).model;
  const auto error_of = [&](std::string_view name) {
    const Cleaned cleaned =
        clean(backend, *find_deconvolver(name).make(backend), problem, settings);
    EXPECT_EQ(cleaned.result.components, 400);
    return largest_difference(cleaned.model, expected);
  };
  EXPECT_LT(error_of("hogbom"), 1e-5);
  EXPECT_GT(error_of("clark"), 1);
}

// So many planes do not fit in registers, and so many entries cannot all be active.
TEST_P(Rounds, ALongListOfManyPlanesIsCleanedAsOnTheCpu) {
  const ImageGeometry geometry{64, 48, 1e-6};
  const HostImage psf = random_problem(geometry, 0, 1).psf;
  for (const int members : {1, 3, 17}) {
    minor::ListProblem problem{
        .members = members, .products = 2, .floor = 0.1F, .max_components = 60};
    for (int i = 0; i < 64 * 48; ++i) problem.places.push_back({i % 64, i / 64});
    problem.weights.assign(problem.places.size(), 1);
    for (int plane = 0; plane < problem.planes(); ++plane) {
      const HostImage values = noise_of(geometry, 1, plane);
      problem.values.insert(problem.values.end(), values.pixels.begin(), values.pixels.end());
    }
    problem.to_peak.assign(members, 1);
    for (int i = 0; i < members * members; ++i)
      problem.to_flux.push_back(i % (members + 1) == 0 ? 0.1F : 0.002F);
    const auto fluxes_on = [&](Backend& device) {
      const auto own_psf = uploaded(device, psf);
      problem.psfs.assign(members, own_psf.get());
      const minor::ListResult result = make_primitives(device)->clean_list(problem, {});
      EXPECT_EQ(result.components, 60);
      return result.fluxes;
    };
    EXPECT_THAT(fluxes_on(backend),
                testing::Pointwise(testing::FloatNear(1e-5F), fluxes_on(*Platform{"cpu"}.start())));
  }
}

TEST_P(Rounds, ClarkWaitsOnceAndAllocatesNothing) {
  const auto [work, components] =
      count("clark", {extended_problem(256, 1.5)}, {.threshold_jy = 0.2, .max_components = 1000});
  EXPECT_EQ(components, 1000);
  EXPECT_EQ(work.allocations, 0);
  EXPECT_EQ(work.full_waits, 1);
  EXPECT_LT(work.dispatches, 200);
}

TEST_P(Rounds, HogbomTakesManyComponentsInADispatch) {
  const auto [work, components] =
      count("hogbom", {extended_problem(256, 1.5)}, {.max_components = 1000});
  EXPECT_EQ(components, 1000);
  EXPECT_EQ(work.allocations, 0);
  EXPECT_EQ(work.full_waits, 1);
  EXPECT_LT(work.dispatches, 200);
}

TEST_P(Rounds, JoinedChannelsTakeManyComponentsInADispatch) {
  const auto [work, components] = count(
      "clark", {extended_problem(128, 1.5), extended_problem(128, 1.3), extended_problem(128, 1.1)},
      {.threshold_jy = 0.1, .max_components = 1000});
  EXPECT_EQ(components, 1000);
  EXPECT_EQ(work.allocations, 0);
  EXPECT_LT(work.dispatches, 200);
}

// Each change of scale costs some convolutions, and the low gain makes those few.
TEST_P(Rounds, MultiScaleTakesManyComponentsInADispatch) {
  const auto [work, components] =
      count("clark", {extended_problem(256, 1.5)},
            {.gain = 0.0005, .threshold_jy = 0.02, .max_components = 4000, .multiscale = {true}});
  EXPECT_EQ(components, 4000);
  EXPECT_EQ(work.allocations, 0);
  EXPECT_LE(1000 * work.dispatches, 400 * components);
}

INSTANTIATE_TEST_SUITE_P(, Rounds, testing::Values(Profile::native, Profile::strict),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace uvsplat::test
