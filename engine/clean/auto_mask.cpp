#include "engine/clean/auto_mask.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace uvsplat {
namespace {

/// The brighter a source, the farther out its faint edges and its errors stand above the noise.
constexpr int beams_a_decade = 6;
/// Cleaning a larger share of the image would lower even true noise, and feed on itself.
constexpr double largest_share = 0.3;

/// Calls visit(x, y) for the pixels on the sky within `reach` of a centre.
template <class Visitor>
void visit_disc(const ImageGeometry& geometry, int centre_x, int centre_y, int reach,
                Visitor visit) {
  for (int y = std::max(centre_y - reach, 0); y <= std::min(centre_y + reach, geometry.height - 1);
       ++y) {
    const auto half = static_cast<int>(std::sqrt(std::pow(reach, 2) - std::pow(y - centre_y, 2)));
    for (int x = std::max(centre_x - half, 0); x <= std::min(centre_x + half, geometry.width - 1);
         ++x) {
      if (geometry.on_sky(x, y)) visit(x, y);
    }
  }
}

}  // namespace

std::vector<ScaleComponent> merged_places(std::span<const ScaleComponent> components) {
  std::map<std::tuple<double, int, int>, std::vector<float>> totals;
  for (const ScaleComponent& component : components) {
    std::vector<float>& total = totals[{component.scale, component.y, component.x}];
    total.resize(component.flux.size());
    std::ranges::transform(total, component.flux, total.begin(), std::plus());
  }
  std::vector<ScaleComponent> places;
  for (const auto& [place, total] : totals) {
    float flux = 0;
    for (const float value : total) flux += std::abs(value) / static_cast<float>(total.size());
    const auto [scale, y, x] = place;
    places.push_back({x, y, scale, {flux}});
  }
  return places;
}

std::vector<ScaleComponent> places_in(const HostImage& model) {
  std::vector<ScaleComponent> places;
  for (int y = 0; y < model.geometry.height; ++y) {
    for (int x = 0; x < model.geometry.width; ++x) {
      if (model.at(x, y) != 0) places.push_back({x, y, 0, {model.at(x, y)}});
    }
  }
  return places;
}

std::vector<PixelValue> surroundings(std::span<const ScaleComponent> places, double min_jy,
                                     const ImageGeometry& geometry, double beam_pixels) {
  const auto max_pixels =
      static_cast<std::size_t>(largest_share * static_cast<double>(geometry.pixels()));
  for (int beams = beams_a_decade; beams > 0; --beams) {
    std::vector<PixelValue> pixels;
    std::vector<bool> listed(geometry.pixels());
    for (const ScaleComponent& place : places) {
      const double decades = std::log10(std::abs(place.flux[0]) / min_jy);
      if (!(decades > 0) || pixels.size() > max_pixels) continue;
      const auto reach =
          static_cast<int>(std::min<double>(beams * decades * beam_pixels, max_image_side));
      visit_disc(geometry, place.x, place.y, reach, [&](int x, int y) {
        const std::size_t index = static_cast<std::size_t>(y) * geometry.width + x;
        if (!listed[index]) pixels.push_back({x, y, 1});
        listed[index] = true;
      });
    }
    if (pixels.size() <= max_pixels) return pixels;
  }
  return {};
}

}  // namespace uvsplat
