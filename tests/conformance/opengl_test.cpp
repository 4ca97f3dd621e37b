#include <chrono>
#include <future>

#include <gmock/gmock.h>

#include "compute/registry.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/synthetic.hpp"

namespace uvsplat::test {
namespace {

using testing::HasSubstr;

#if UVSPLAT_OPENGL

class OpenGl : public testing::Test {
 protected:
  std::unique_ptr<MeasurementOperator> make_operator(const SampleSet& of) const {
    const ImagingPlan plan =
        make_plan(geometry, measure_extent(of), 1e-4, gridder.cost_model(*backend, 1e-4));
    return gridder.make_operator(*backend, plan, of, {});
  }

  double error_of(MeasurementOperator& measurement, const SampleSet& of) const {
    const auto image = backend->make_image(geometry);
    measurement.adjoint(Values::data(), *image, {});
    return dirty_error(backend->download(*image), of);
  }

  const ImageGeometry geometry{32, 32, 0.004};
  const SampleSet samples{random_samples({100, 3, 100, 100, 300})};
  const GridderEntry& gridder = find_gridder("raster-gl");
  std::unique_ptr<Backend> backend = gridder.start(device_options(Profile::native));
};

template <class Work>
auto on_another_thread(Work work) {
  return std::async(std::launch::async, work).get();
}

TEST_F(OpenGl, IsMadeUsedAndDestroyedOnDifferentThreads) {
  backend = on_another_thread([&] { return gridder.start(device_options(Profile::native)); });
  auto measurement = on_another_thread([&] { return make_operator(samples); });
  EXPECT_LE(error_of(*measurement, samples), 1e-4);
  EXPECT_LE(on_another_thread([&] { return error_of(*measurement, samples); }), 1e-4);
  on_another_thread([&] { measurement.reset(); });
}

TEST_F(OpenGl, OperatorsShareAContextWithoutDisturbingEachOther) {
  const SampleSet others{random_samples({70, 2, 50, 50, 0, 9})};
  const auto first = make_operator(samples);
  auto second = make_operator(others);
  EXPECT_LE(error_of(*first, samples), 1e-4);
  EXPECT_LE(error_of(*second, others), 1e-4);
  second.reset();
  EXPECT_LE(error_of(*first, samples), 1e-4);
}

TEST_F(OpenGl, TimesEachAdjointAndEachForward) {
  const auto measurement = make_operator(samples);
  const auto image = backend->make_image(geometry);
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    const double before = backend->device_seconds();
    measurement->adjoint(Values::data(), *image, {});
    const double between = backend->device_seconds();
    measurement->forward(*image, {});
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    EXPECT_GT(between, before);
    EXPECT_GT(backend->device_seconds(), between);
    EXPECT_LE(backend->device_seconds() - before, taken.count());
  }
}

TEST_F(OpenGl, NamesItsRenderer) {
  EXPECT_EQ(why_unavailable(gridder), "");
  EXPECT_THAT(backend->device_name(), testing::EndsWith(" through OpenGL"));
  EXPECT_EQ(backend->is_software(), backend->device_name().starts_with("llvmpipe"));
  EXPECT_FALSE(find_gridder("cpu").start({})->is_software());
}

TEST_F(OpenGl, RefusesADeviceThatIsNotThere) {
  EXPECT_THAT(why_unavailable(gridder, {.selector = "no such renderer"}), HasSubstr("choose from"));
}

#else

TEST(OpenGl, IsListedWithTheReasonWhereItIsNotBuilt) {
  EXPECT_THAT(why_unavailable(find_gridder("raster-gl")), HasSubstr("-DUVSPLAT_OPENGL=ON"));
}

#endif

}  // namespace
}  // namespace uvsplat::test
