#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/ops/backend.hpp"

namespace uvsplat {

/// A linear map along one axis of an image. Its outputs come in groups of four, each of which sums
/// the same `taps` neighbouring inputs.
struct AxisResampling {
  static constexpr int group = 4;

  int taps = 0;
  std::vector<std::int32_t> first_inputs;  ///< Of each group, in order.
  std::vector<float> weights;              ///< [group][tap][output in the group]
};

/// Resamples the source's columns, and stores each as a row of the target. So two of them resample
/// both axes.
using Resampler = std::function<void(const Image& source, Image& target)>;

Resampler make_host_resampler(AxisResampling resampling);
Resampler make_vulkan_resampler(gpu::Device& device, AxisResampling resampling);

}  // namespace uvsplat
