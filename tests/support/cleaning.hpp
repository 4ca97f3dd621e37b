#pragma once

#include <memory>
#include <string>
#include <tuple>

#include <gtest/gtest.h>

#include "compute/registry.hpp"
#include "tests/support/devices.hpp"

namespace uvsplat::test {

/// A back end, by the gridder that starts it.
struct Platform {
  std::string_view gridder;
  Profile profile = Profile::native;

  std::unique_ptr<Backend> start() const {
    return find_gridder(gridder).start(device_options(profile));
  }
};

inline std::ostream& operator<<(std::ostream& out, const Platform& platform) {
  return platform.gridder == "cpu" ? out << "cpu" : out << platform.profile;
}

inline auto every_platform() {
  return testing::Values(Platform{"raster"}, Platform{"raster", Profile::strict}, Platform{"cpu"});
}

/// Runs each test for every deconvolver on every back end.
class EveryDeconvolver : public testing::TestWithParam<std::tuple<std::size_t, Platform>> {
 public:
  static auto cases() {
    return testing::Combine(testing::Range<std::size_t>(0, deconvolvers().size()),
                            every_platform());
  }
  static std::string name(const testing::TestParamInfo<ParamType>& info) {
    return std::string(deconvolvers()[std::get<0>(info.param)].name) + "_" +
           testing::PrintToString(std::get<Platform>(info.param));
  }

 protected:
  std::unique_ptr<Backend> started = std::get<Platform>(GetParam()).start();
  Backend& backend = *started;
  std::unique_ptr<Deconvolver> deconvolver = deconvolvers()[std::get<0>(GetParam())].make(backend);
};

inline std::unique_ptr<Image> uploaded(Backend& backend, const HostImage& source) {
  std::unique_ptr<Image> image = backend.make_image(source.geometry);
  backend.upload(source, *image);
  return image;
}

}  // namespace uvsplat::test
