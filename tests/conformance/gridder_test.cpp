#include "tests/conformance/gridder_test.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include <hwy/targets.h>

#include "compute/methods/towers/tower_operator.hpp"
#include "compute/registry.hpp"

namespace uvsplat::test {
std::vector<Subject> subjects() {
  std::vector<Subject> all;
  for (const GridderEntry& gridder : gridders()) {
    if (gridder.uses_opengl && !UVSPLAT_OPENGL) continue;
    if (gridder.uses_device()) {
      all.insert(all.end(), {{&gridder, Profile::native}, {&gridder, Profile::strict}});
      continue;
    }
    if (!gridder.has_kernel) {
      // With narrow vectors the direct sum is slow, so those have a smaller test of their own.
      all.push_back({&gridder, Profile::native});
      continue;
    }
    for (const std::int64_t target : {HWY_AVX3, HWY_AVX2, HWY_SSE4, HWY_NEON, HWY_EMU128}) {
      const bool runs = (hwy::SupportedTargets() & target) != 0 || target == HWY_EMU128;
      if (runs) all.push_back({&gridder, Profile::native, target});
    }
  }
  return all;
}

std::string name_of(const testing::TestParamInfo<Subject>& subject) {
  std::string name = testing::PrintToString(subject.param);
  std::ranges::replace(name, '-', '_');
  return name;
}

std::ostream& operator<<(std::ostream& out, const Subject& subject) {
  out << subject.gridder->name << "_";
  return subject.instructions == 0 ? out << subject.profile
                                   : out << hwy::TargetName(subject.instructions);
}

Conformance::Conformance() {
  hwy::SetSupportedTargetsForTest(GetParam().instructions);
}

Conformance::~Conformance() {
  hwy::SetSupportedTargetsForTest(0);
}

INSTANTIATE_TEST_SUITE_P(Gridders, Conformance, testing::ValuesIn(subjects()), name_of);

std::vector<Subject> tower_subjects() {
  std::vector<Subject> all = subjects();
  std::erase_if(all, [](const Subject& subject) { return subject.gridder->name != "cpu"; });
  for (Subject& subject : all) subject.towers = true;
  return all;
}

INSTANTIATE_TEST_SUITE_P(Towers, Conformance, testing::ValuesIn(tower_subjects()), name_of);

void Conformance::prepare(const ImageGeometry& geometry, SampleSet new_samples, double epsilon,
                          const KernelRequest& request) {
  const GridderEntry& gridder = *GetParam().gridder;
  last_forward = {};
  measurement.reset();
  samples = std::move(new_samples);
  if (GetParam().towers && request == KernelRequest()) {
    if (const auto towers = cpu::make_tower_plan(geometry, measure_extent(samples), epsilon)) {
      plan = towers->grid;
      measurement = cpu::make_tower_operator(*towers, samples, {});
      return;
    }
  }
  plan = plan_for(gridder, geometry, measure_extent(samples), epsilon,
                  gridder.cost_model(*backend, epsilon), request);
  measurement = gridder.make_operator(*backend, plan, samples, {});
}

HostImage Conformance::adjoint(const Values& values) {
  const auto image = backend->make_image(plan.geometry);
  // What the image held before must not matter.
  backend->upload(random_image(plan.geometry), *image);
  measurement->adjoint(values, *image, {});
  return backend->download(*image);
}

std::vector<BulkVector<Complex>> Conformance::forward(const HostImage& model) {
  const auto image = backend->make_image(plan.geometry);
  backend->upload(model, *image);
  last_forward = measurement->forward(*image, {});
  return last_forward.download(samples);
}

void Conformance::expect_exact() {
  const ImageGeometry& geometry = plan.geometry;
  SCOPED_TRACE(testing::Message() << geometry.width << " x " << geometry.height << " pixels, "
                                  << describe(*GetParam().gridder, plan));
  // Without a kernel there is only the rounding to floats, whatever the epsilon.
  const double promised =
      GetParam().gridder->has_kernel ? plan.promised_error() : std::min(plan.epsilon, 1e-7);
  EXPECT_LE(dirty_error(adjoint(), samples), promised);
  // Predictions are handed over as floats.
  const double tolerance = std::max(promised, 1e-7);

  Pixel farthest{0, 0};
  while (!geometry.on_sky(farthest.x, farthest.y)) farthest = {farthest.x + 1, farthest.y + 1};
  HostImage model(geometry);
  model.at(farthest.x, farthest.y) = 1;
  EXPECT_LE(prediction_error(forward(model), model, samples), tolerance) << "in the corner";

  model.at(farthest.x, farthest.y) = 0;
  model.at(geometry.width / 2, geometry.height / 2) = 2;
  for (const Pixel pixel : {Pixel{geometry.width - 1, geometry.height / 3},
                            Pixel{geometry.width / 3, geometry.height - 1}}) {
    if (geometry.on_sky(pixel.x, pixel.y)) model.at(pixel.x, pixel.y) = -0.5;
  }
  EXPECT_LE(prediction_error(forward(model), model, samples), tolerance)
      << "at the centre and the edges";
}

void Conformance::expect_same(const HostImage& image, const HostImage& expected) const {
  if (GetParam().gridder->repeatable) {
    EXPECT_TRUE(image.pixels == expected.pixels);
    return;
  }
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.pixels.size(); ++i) {
    difference += std::pow(image.pixels[i] - expected.pixels[i], 2);
    norm += std::pow(expected.pixels[i], 2);
  }
  // The taper correction magnifies a float's rounding, by as much as the epsilon leaves room for.
  EXPECT_LE(std::sqrt(difference / norm), plan.epsilon / 20) << describe(plan);
}

SampleSet Conformance::filling(const ImageGeometry& geometry, double max_w, int rows) {
  const double limit = geometry.uv_limit();
  return {random_samples({.rows = rows, .max_u = limit, .max_v = limit, .max_w = max_w})};
}

HostImage Conformance::random_image(const ImageGeometry& geometry) {
  HostImage image(geometry);
  std::minstd_rand random(3);
  for (int y = 0; y < geometry.height; ++y) {
    for (int x = 0; x < geometry.width; ++x) {
      if (geometry.on_sky(x, y)) image.at(x, y) = static_cast<float>(random() % 2001) / 1000 - 1;
    }
  }
  return image;
}

}  // namespace uvsplat::test
