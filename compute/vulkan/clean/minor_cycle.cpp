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

MinorCycle::MinorCycle(VulkanBackend& backend, const MinorCycleSettings& settings)
    : backend_(backend),
      max_components_(settings.max_components),
      state_{.lowest_peak = std::numeric_limits<float>::max()},
      state_buffer_(backend.device(), sizeof state_),
      log_(backend.device(), sizeof(glsl::PixelValue) * glsl::max_listed) {
  resume();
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

bool MinorCycle::check(const RunContext& context) {
  state_buffer_.read(std::span(&state_, 1));
  context.progress("minor cycle",
                   static_cast<double>(state_.components) / std::max(max_components_, 1));
  return state_.status == glsl::status_running;
}

int MinorCycle::add_log_to(Image& model) {
  std::vector<glsl::PixelValue> components(state_.logged);
  log_.read(std::span(components));
  components = merge_by_pixel(components);
  log_.write<glsl::PixelValue>(components);

  std::vector<PixelValue> points;
  points.reserve(components.size());
  for (const glsl::PixelValue& one : components) points.push_back({one.x, one.y, one.value});
  backend_.add_points(model, points);
  return static_cast<int>(points.size());
}

void MinorCycle::resume() {
  state_.status = glsl::status_running;
  state_.logged = 0;
  state_buffer_.write<glsl::MinorState>(std::span(&state_, 1));
}

}  // namespace uvsplat
