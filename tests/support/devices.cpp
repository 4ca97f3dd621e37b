#include "tests/support/devices.hpp"

#include <cstdlib>

#include <gtest/gtest.h>

namespace uvsplat::test {
namespace {

class ValidationIsClean : public testing::Environment {
  void TearDown() override { EXPECT_EQ(gpu::validation_message_count(), 0); }
};

[[maybe_unused]] const auto* const validation =
    testing::AddGlobalTestEnvironment(new ValidationIsClean);

/// Without CTest, which names a cache of its own, there is none.
[[maybe_unused]] const int cache_is_set = setenv("UVSPLAT_CACHE_DIR", "", 0);

}  // namespace

gpu::DeviceOptions device_options(Profile profile) {
  const char* selector = std::getenv("UVSPLAT_TEST_DEVICE");
  return {.selector = selector ? selector : "",
          .strict = profile == Profile::strict,
          .as_gpu = std::getenv("UVSPLAT_AS_GPU") != nullptr,
          .validate = true};
}

}  // namespace uvsplat::test
