#include "compute/methods/stacking/enlargement.hpp"

#include "compute/methods/method_choice.hpp"
#include "tests/conformance/adjoint.hpp"
#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

class Enlarged : public Conformance {};

/// One gridder of each back end.
std::vector<Subject> enlarging_subjects() {
  std::vector<Subject> all = subjects();
  std::erase_if(
      all, [](const Subject& subject) { return !subject.gridder->name.starts_with("raster"); });
  return all;
}

INSTANTIATE_TEST_SUITE_P(Gridders, Enlarged, testing::ValuesIn(enlarging_subjects()), name_of);

TEST_P(Enlarged, MatchesTheDirectSumAndIsItsOwnAdjoint) {
  const ImageGeometry geometry{271, 230, 0.001};
  const SampleSet few{random_samples({60, 3, 120, 100, 60})};
  for (const double epsilon : {1e-5, 1e-2}) {
    const auto choices = enlargements(geometry, measure_extent(few), 0.15 * epsilon);
    ASSERT_GE(choices.size(), 2U);
    for (const Enlargement& enlargement : {choices.front(), choices.back()}) {
      prepare(enlargement.coarse, few, epsilon);
      measurement = make_enlarging(*backend, enlargement, std::move(measurement));
      plan.geometry = geometry;
      expect_exact();
      const HostImage model = random_image(geometry);
      const auto products = inner_products(*measurement, *backend, {&samples, 1}, {&model, 1});
      EXPECT_NEAR(products.on_sky, products.in_samples, 1e-5 * products.norms);
    }
  }
}

TEST_P(Enlarged, IsChosenOnlyWherePixelsAreFinerThanTheDataNeed) {
  const ImageGeometry geometry{2048, 2048, 2e-5};
  const auto coarse_width = [&](double share) {
    const double reach = share * geometry.uv_limit();
    const SampleSet few{random_samples({100, 1, reach, reach, 8000})};
    OperatorRequest request{GetParam().gridder, backend.get(), geometry, 1e-4};
    request.samples = {&few};
    request.extent = measure_extent(few);
    return choose_method(request).grid.geometry.width;
  };
  EXPECT_LT(coarse_width(0.3), 1100);
  EXPECT_EQ(coarse_width(0.9), 2048);
}

}  // namespace
}  // namespace uvsplat::test
