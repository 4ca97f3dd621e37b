#include "compute/vulkan/clean/minor_cycle.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

namespace uvsplat {
namespace {

static_assert(max_image_side <= 1 << glsl::coordinate_bits);

constexpr std::size_t first_number_byte =
    sizeof(glsl::MinorState) + sizeof(std::uint32_t) * glsl::histogram_bins;

std::vector<glsl::PixelValue> merge_by_pixel(const std::vector<glsl::PixelValue>& components) {
  std::map<std::pair<int, int>, double> flux_at;
  for (const glsl::PixelValue& one : components) flux_at[{one.x, one.y}] += one.value;
  std::vector<glsl::PixelValue> merged;
  merged.reserve(flux_at.size());
  for (const auto& [pixel, flux] : flux_at) {
    merged.push_back({pixel.first, pixel.second, static_cast<float>(flux)});
  }
  return merged;
}

}  // namespace

std::uint32_t magnitude_of(double value) {
  constexpr double largest = std::numeric_limits<float>::max();
  return std::bit_cast<std::uint32_t>(static_cast<float>(std::min(std::abs(value), largest)));
}

std::uint32_t magnitude_above(double threshold) {
  // Devices may take subnormal numbers for zero, and would then subtract nothing for ever.
  return std::max(magnitude_of(threshold) + 1, magnitude_of(std::numeric_limits<float>::min()));
}

bool has_few_cores(const gpu::Device& device) {
  return device.info().software && !device.strict();
}

std::size_t subtractions_a_dispatch(const gpu::Device& device) {
  return std::size_t{1} << (device.info().software ? 27 : 29);
}

int components_a_scan(const gpu::Device& device, const ImageGeometry& geometry) {
  // Each step along a row is an iteration, and so is each test of the loop over components.
  const std::size_t steps = gpu::groups_for(geometry.width, glsl::scan_step) + 1;
  return static_cast<int>(
      std::min({gpu::groups_for(subtractions_a_dispatch(device), geometry.pixels()),
                max_loop_iterations / steps - 2, std::size_t{glsl::max_round_components}}));
}

/// One core does the whole of a software driver's workgroup, so there it is small.
ActiveLayout::ActiveLayout(const gpu::Device& device)
    : invocations(has_few_cores(device) ? 64
                                        : static_cast<int>(std::bit_floor(std::min(
                                              device.limits().workgroup_invocations, 512U)))),
      per_invocation(std::min(glsl::max_active / invocations, 8)) {}

gpu::Shader ActiveLayout::specialize(gpu::Shader shader) const {
  shader.constants.insert(shader.constants.begin() + 1, {invocations, invocations, per_invocation});
  return shader;
}

MinorCycle::MinorCycle(gpu::Device& device, std::size_t numbers)
    : commands_(device.commands()),
      state_{.lowest_peak = std::numeric_limits<float>::max()},
      // A binding must hold one element of its open-ended array.
      buffer_(device, first_number_byte + sizeof(float) * std::max<std::size_t>(numbers, 1)),
      on_host_{gpu::Buffer(device, sizeof state_, gpu::Placement::host),
               gpu::Buffer(device, sizeof state_, gpu::Placement::host)} {}

gpu::BufferRange MinorCycle::numbers(std::size_t count) const {
  return buffer_.range(first_number_byte, sizeof(float) * count);
}

MinorCycleResult MinorCycle::result() const {
  switch (state_.status) {
    case glsl::status_component_limit:
      return {MinorCycleStop::component_limit, state_.components};
    case glsl::status_diverged:
      return {MinorCycleStop::diverged, state_.components};
    default:
      return {MinorCycleStop::threshold, state_.components};
  }
}

void MinorCycle::resume(const glsl::MinorState& start) {
  state_ = {.status = glsl::status_running,
            .components = state_.components,
            .lowest_peak = state_.lowest_peak,
            .floor_magnitude = start.floor_magnitude,
            .top_magnitude = start.top_magnitude,
            .candidates = start.candidates,
            .peak_position = UINT32_MAX,
            .small_sidelobe = state_.small_sidelobe,
            .large_sidelobe = state_.large_sidelobe,
            .trial = start.trial};
  buffer_.write<glsl::MinorState>(std::span(&state_, 1));
  commands_.fill(buffer_.range(sizeof state_, first_number_byte - sizeof state_));
}

void MinorCycle::run(const std::function<void()>& record_round) {
  for (std::size_t round = 0; state_.status == glsl::status_running; ++round) {
    record_round();
    commands_.copy(buffer_.range(0, sizeof state_), on_host_[round % 2].whole());
    commands_.submit();
    if (round > 0) on_host_[(round - 1) % 2].read(std::span(&state_, 1));
  }
}

void MinorCycle::read() {
  buffer_.read(std::span(&state_, 1));
}

ComponentLog::ComponentLog(VulkanBackend& backend)
    : backend_(backend), buffer_(backend.device(), sizeof(glsl::PixelValue) * glsl::max_listed) {}

int ComponentLog::add_to(Image& model, int entries) {
  std::vector<glsl::PixelValue> components(entries);
  buffer_.read(std::span(components));
  components = merge_by_pixel(components);
  buffer_.write<glsl::PixelValue>(components);

  std::vector<PixelValue> points;
  points.reserve(components.size());
  for (const glsl::PixelValue& one : components) points.push_back({one.x, one.y, one.value});
  backend_.add_points(model, points);
  return static_cast<int>(points.size());
}

void report_progress(const MinorCycle& cycle, const MinorCycleSettings& settings,
                     const RunContext& context) {
  context.progress("minor cycle", static_cast<double>(cycle.state().components) /
                                      std::max(settings.max_components, 1));
}

}  // namespace uvsplat
