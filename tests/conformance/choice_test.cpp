#include <array>
#include <cmath>

#include "compute/gridder_choice.hpp"
#include "jobs/image/ranks/division.hpp"
#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

TEST(GridderChoice, LeavesTheFavouriteOnlyForOneTwiceAsFast) {
  EXPECT_EQ(clear_winner(std::array{1.0, 0.51, 3.0}), 0);
  EXPECT_EQ(clear_winner(std::array{1.0, 0.5, 3.0}), 1);
  EXPECT_EQ(clear_winner(std::array{1.0, 0.4, 0.1}), 2);
}

TEST(GridderChoice, DealsAHostsBestGpusToItsRanks) {
  std::vector<gpu::DeviceInfo> devices{{.index = 0, .kind = "software", .software = true},
                                       {.index = 1, .kind = "discrete GPU"},
                                       {.index = 2, .kind = "integrated GPU"}};
  EXPECT_EQ(device_of_rank(devices, 1), "");
  devices.push_back({.index = 3, .kind = "discrete GPU"});
  for (gpu::DeviceInfo& device : devices) device.float_blending = true;
  EXPECT_EQ(device_of_rank(devices, 0), "1");
  EXPECT_EQ(device_of_rank(devices, 1), "3");
  EXPECT_EQ(device_of_rank(devices, 2), "1");
}

/// The test's device stands in for a hardware GPU.
GridderChoice as_if_on_a_gpu(Profile profile) {
  GridderChoice choice = start_gridder("raster", device_options(profile), 1e-4);
  choice.reason = "there is a GPU";
  choice.may_change = true;
  return choice;
}

const SampleSet few_samples{random_samples({200, 4, 1e4, 1e4, 100})};

TEST(GridderChoice, KeepsTheRasterizerForASmallJob) {
  GridderChoice choice = as_if_on_a_gpu(Profile::native);
  reconsider(choice, {{256, 256, 1e-6}, 1e-4}, few_samples, {});
  EXPECT_EQ(choice.gridder->name, "raster");
  EXPECT_EQ(choice.reason, "there is a GPU");
}

TEST(GridderChoice, TakesTheCpuForAJobThatTheDeviceCannotHold) {
  GridderChoice choice = as_if_on_a_gpu(Profile::strict);
  reconsider(choice, {{20000, 20000, 1e-8}, 1e-4}, few_samples, {});
  EXPECT_EQ(choice.gridder->name, "cpu");
  EXPECT_NE(choice.reason.find("memory"), std::string::npos);
}

TEST(GridderChoice, ProbesALargeJobAndLeavesAGridderThatWorks) {
  GridderChoice choice = as_if_on_a_gpu(Profile::native);
  reconsider(choice, {{8192, 8192, 1e-7}, 1e-4}, few_samples, {});
  EXPECT_NE(choice.reason.find("probe"), std::string::npos) << choice.reason;

  const ImageGeometry geometry{32, 32, 1e-5};
  const ImagingPlan plan = make_plan(geometry, measure_extent(few_samples), 1e-4,
                                     choice.gridder->cost_model(*choice.backend, 1e-4));
  const auto image = choice.backend->make_image(geometry);
  choice.gridder->make_operator(*choice.backend, plan, few_samples, {})
      ->adjoint(Values::data(), *image, {});
  EXPECT_LE(dirty_error(choice.backend->download(*image), few_samples), 1e-4);
}

}  // namespace
}  // namespace uvsplat::test
