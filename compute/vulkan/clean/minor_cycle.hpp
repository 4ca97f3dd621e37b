#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "compute/vulkan/vulkan_backend.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/ops/deconvolver.hpp"
#include "shaders/clean/clean.h"

namespace uvsplat {

/// Mesa 22 ends an invocation's loops after 65,535 iterations in all.
inline constexpr int max_loop_iterations = 60000;

/// The bits of |value|, which shaders compare as integers.
std::uint32_t magnitude_of(double value);

/// The least magnitude that passes the threshold.
std::uint32_t magnitude_above(double threshold);

/// Whether to lay work out for a few cores. The strict profile gets a GPU's layouts on any driver.
bool has_few_cores(const gpu::Device& device);

/// How many pixels of a PSF one dispatch may subtract, well within a driver's patience.
std::size_t subtractions_a_dispatch(const gpu::Device& device);

/// How many components one scan may subtract from a whole image.
int components_a_scan(const gpu::Device& device, const ImageGeometry& geometry);

/// The workgroup of shaders/clean/active.glsl.
struct ActiveLayout {
  /// For the pixels of a single plane.
  explicit ActiveLayout(const gpu::Device& device);

  /// The shader's specialization constants, after its own first one.
  gpu::Shader specialize(gpu::Shader shader) const;

  int invocations;
  int per_invocation;
};

/// A minor cycle's progress on the device, as shaders/clean/state.glsl binds it.
class MinorCycle {
 public:
  /// The shaders may keep so many `numbers` there too.
  explicit MinorCycle(gpu::Device& device, std::size_t numbers = 0);

  gpu::BufferRange binding() const { return buffer_.whole(); }
  gpu::BufferRange numbers(std::size_t count) const;

  /// As of the last run() or read().
  const glsl::MinorState& state() const { return state_; }
  MinorCycleResult result() const;

  /// Sets the shaders running with no candidates and an empty log. Only these members of `start`
  /// count: floor_magnitude, top_magnitude, candidates and trial.
  void resume(const glsl::MinorState& start);
  /// Records rounds until the status changes. It looks at each round's state while the next one
  /// runs, so the device is never idle, and one round at the end does nothing.
  void run(const std::function<void()>& record_round);
  void read();

 private:
  gpu::Commands& commands_;
  glsl::MinorState state_;
  gpu::Buffer buffer_;
  std::array<gpu::Buffer, 2> on_host_;
};

/// A plain minor cycle's recent components, on the device.
class ComponentLog {
 public:
  explicit ComponentLog(VulkanBackend& backend);

  gpu::BufferRange binding() const { return buffer_.whole(); }
  gpu::TexelRange texels() const { return {buffer_.whole(), gpu::TexelFormat::rgba32ui}; }

  /// Adds so many entries to the model, and returns how many pixels they touched. That many
  /// entries, one for each pixel, then stay at the start of the log.
  int add_to(Image& model, int entries);

 private:
  VulkanBackend& backend_;
  gpu::Buffer buffer_;
};

void report_progress(const MinorCycle& cycle, const MinorCycleSettings& settings,
                     const RunContext& context);

}  // namespace uvsplat
