#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "compute/nufft/nufft.hpp"
#include "compute/nufft/transform.hpp"
#include "engine/gpu/device.hpp"
#include "engine/gpu/device_error.hpp"

namespace uvsplat {

struct NufftChoice {
  std::unique_ptr<nufft::Transform> transform;
  std::string description;
  /// Where `auto` took a device: makes the same transform on the CPU, after that has failed.
  std::function<NufftChoice(const DeviceError&)> fall_back;
};

/// Checks the arguments, plans, and prepares the points on the gridder that the options name.
/// `device` stands in place of the options' own.
NufftChoice start_nufft(std::span<const double> points, const std::vector<int>& shape,
                        const NufftOptions& options, const gpu::DeviceOptions& device);

}  // namespace uvsplat
