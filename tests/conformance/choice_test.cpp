#include <gtest/gtest.h>

#include "compute/gridder_choice.hpp"

namespace uvsplat::test {
namespace {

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

TEST(GridderChoice, AGpuThatCannotDrawComesAfterOneThatCanAndBeforeSoftware) {
  std::vector<gpu::DeviceInfo> devices{
      {.index = 0, .kind = "software", .software = true, .float_blending = true},
      {.index = 1, .kind = "discrete GPU"}};
  EXPECT_EQ(gpu::choose_device(devices, "").index, 1);
  devices.push_back({.index = 2, .kind = "integrated GPU", .float_blending = true});
  EXPECT_EQ(gpu::choose_device(devices, "").index, 2);
}

}  // namespace
}  // namespace uvsplat::test
