#pragma once

#include <ostream>

#include "engine/gpu/device.hpp"

namespace uvsplat::test {

enum class Profile { native, strict };

inline std::ostream& operator<<(std::ostream& out, Profile profile) {
  return out << (profile == Profile::strict ? "strict" : "native");
}

/// The device that UVSPLAT_TEST_DEVICE names, or the default one, under the validation layers.
/// Any complaint of theirs fails the test program.
gpu::DeviceOptions device_options(Profile profile);

}  // namespace uvsplat::test
