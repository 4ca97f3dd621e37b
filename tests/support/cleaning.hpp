#pragma once

#include <memory>
#include <string>
#include <tuple>

#include <gtest/gtest.h>

#include "compute/clean/clark.hpp"
#include "compute/clean/hogbom.hpp"
#include "tests/support/devices.hpp"

namespace uvsplat::test {

enum class Algorithm { hogbom, clark };

/// Runs each test for every deconvolver under both profiles.
class EveryDeconvolver : public testing::TestWithParam<std::tuple<Algorithm, Profile>> {
 public:
  static auto cases() {
    return testing::Combine(testing::Values(Algorithm::hogbom, Algorithm::clark),
                            testing::Values(Profile::native, Profile::strict));
  }
  static std::string name(const testing::TestParamInfo<ParamType>& info) {
    return (std::get<Algorithm>(info.param) == Algorithm::hogbom ? "hogbom_" : "clark_") +
           testing::PrintToString(std::get<Profile>(info.param));
  }

 protected:
  VulkanBackend backend{device_options(std::get<Profile>(GetParam()))};
  std::unique_ptr<Deconvolver> deconvolver = std::get<Algorithm>(GetParam()) == Algorithm::hogbom
                                                 ? make_hogbom(backend)
                                                 : make_clark(backend);
};

inline std::unique_ptr<Image> uploaded(Backend& backend, const HostImage& source) {
  std::unique_ptr<Image> image = backend.make_image(source.geometry);
  backend.upload(source, *image);
  return image;
}

}  // namespace uvsplat::test
