#pragma once

#include <cstdint>

#include "compute/vulkan/vulkan_backend.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/ops/deconvolver.hpp"
#include "shaders/clean/clean.h"

namespace uvsplat {

/// The bits of |value|, which shaders compare as integers.
std::uint32_t magnitude_of(double value);

/// The least magnitude that passes the threshold.
std::uint32_t magnitude_above(double threshold);

/// What a minor cycle keeps on the device: its progress, and a log of its recent components.
class MinorCycle {
 public:
  MinorCycle(VulkanBackend& backend, const MinorCycleSettings& settings);

  gpu::BufferRange state_binding() const { return state_buffer_.whole(); }
  gpu::BufferRange log_binding() const { return log_.whole(); }
  gpu::TexelRange log_texels() const { return {log_.whole(), gpu::TexelFormat::rgba32ui}; }

  /// As of the last check().
  const glsl::MinorState& state() const { return state_; }
  MinorCycleResult result() const;

  /// Waits for a batch, reports progress, and returns whether the shaders are still running.
  bool check(const RunContext& context);
  /// Adds the log to the model, and returns how many pixels it touched. That many entries, one for
  /// each pixel, stay at the start of the log until the next component.
  int add_log_to(Image& model);
  /// Lets the shaders run again, with an empty log.
  void resume();

 private:
  VulkanBackend& backend_;
  int max_components_;
  glsl::MinorState state_;
  gpu::Buffer state_buffer_;
  gpu::Buffer log_;
};

}  // namespace uvsplat
