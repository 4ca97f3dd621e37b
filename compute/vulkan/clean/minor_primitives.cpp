#include "compute/vulkan/clean/minor_primitives.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compute/vulkan/clean/bright_pixels.hpp"
#include "compute/vulkan/clean/list_clean.hpp"
#include "compute/vulkan/clean/minor_cycle.hpp"
#include "compute/vulkan/fourier/vulkan_transform.hpp"
#include "engine/gpu/device_grid.hpp"
#include "shaders/clean/list.h"
#include "spirv/clean.hpp"

namespace uvsplat {
namespace {

using minor::Place;

/// Neighbouring places share a dispatch, which covers only the box that their copies reach.
constexpr std::size_t copies_a_dispatch = 16;
constexpr std::size_t places_a_gather = std::size_t{1} << 20;

gpu::Workgroups along_rows(int invocations, int rows) {
  return {gpu::groups_for(invocations, glsl::list_invocations), static_cast<std::size_t>(rows)};
}

class VulkanPrimitives final : public minor::Primitives {
 public:
  explicit VulkanPrimitives(gpu::Device& device) : device_(device) {}

  bool is_transform_length(int length) const override { return is_vulkan_transform_length(length); }

  std::unique_ptr<GridTransform> make_transform(const ImagingPlan& plan) override {
    return make_vulkan_transform(device_, plan);
  }

  void multiply(Grid& any_grid, const minor::SpectrumProduct& product,
                const minor::RadialFilter& filter) override {
    const auto& grid = dynamic_cast<const gpu::DeviceGrid&>(any_grid);
    const gpu::Buffer table = gpu::upload<float>(device_, filter.table);
    const auto [u, v] = product.cells;
    const auto band = static_cast<int>(std::min<std::size_t>(
        device_.limits().storage_buffer_bytes / (sizeof(Complex) * grid.pitch()), u.size()));
    for (int first = u.begin; first < u.end; first += band) {
      const IndexRange rows{first, std::min(first + band, u.end)};
      device_.commands().dispatch(
          {embedded::clean_multiply_comp},
          {grid.rows(product.target, rows), grid.rows(product.first, rows),
           grid.rows(product.second < 0 ? product.first : product.second, rows),
           gpu::TexelRange{table.whole(), gpu::TexelFormat::r32f}},
          glsl::MultiplyParameters{first, v.begin, v.size(), grid.column(v.begin), grid.pitch(),
                                   product.grid_width, product.grid_height,
                                   product.second < 0 ? 0 : 1,
                                   static_cast<float>(filter.steps_per_cycle),
                                   static_cast<int>(filter.table.size()) - 1},
          along_rows(v.size() / 2, rows.size()));
      device_.commands().submit();
    }
  }

  minor::BrightPlaces brightest(const Image& image, const Image* mask,
                                const ImageStatistics& statistics, float floor,
                                int capacity) override {
    BrightPixels pixels(device_, image, mask, capacity);
    pixels.select(statistics, std::min(magnitude_above(floor), magnitude_of(statistics.peak)));
    minor::BrightPlaces bright{.level = std::bit_cast<float>(pixels.floor())};
    for (const glsl::PixelValue& pixel : pixels.download())
      bright.places.push_back({pixel.x, pixel.y});
    std::ranges::sort(bright.places, {}, [](Place place) { return std::pair(place.y, place.x); });
    return bright;
  }

  std::vector<float> values_at(const Image& any_image, std::span<const Place> places) override {
    const VulkanImage& image = on_device(any_image);
    std::vector<float> values(places.size());
    for (std::size_t first = 0; first < places.size(); first += places_a_gather) {
      const std::size_t count = std::min(places_a_gather, places.size() - first);
      const gpu::Buffer list = gpu::upload(device_, places.subspan(first, count));
      const gpu::Buffer found(device_, sizeof(float) * count);
      for (const IndexRange& rows : image.bands()) {
        device_.commands().dispatch(
            {embedded::clean_gather_comp}, {image.rows(rows), list.whole(), found.whole()},
            glsl::GatherParameters{rows.begin, rows.size(), image.pitch(), static_cast<int>(count)},
            {gpu::groups_for(count, glsl::list_invocations)});
      }
      found.read(std::span(values).subspan(first, count));
    }
    return values;
  }

  void add_copies(const Image& any_source, std::span<const Place> places,
                  std::span<const float> factors, Image& any_target) override {
    if (places.empty()) return;
    const VulkanImage& source = on_device(any_source);
    const VulkanImage& target = on_device(any_target);
    const ImageGeometry& shape = source.geometry();
    const PixelScan scan(device_, target, nullptr);
    const gpu::Buffer list = upload_places(device_, places, factors);
    for (std::size_t first = 0; first < places.size(); first += copies_a_dispatch) {
      const auto some = places.subspan(first, std::min(copies_a_dispatch, places.size() - first));
      const auto [left, right] = std::ranges::minmax(some, {}, &Place::x);
      const IndexRange x =
          overlap(IndexRange{left.x - shape.centre_x(), right.x - shape.centre_x() + shape.width},
                  {0, target.geometry().width});
      for (const IndexRange& from : source.bands()) {
        const int centre_y = shape.centre_y() - from.begin;
        for (const IndexRange& band : target.bands()) {
          const IndexRange y =
              overlap({some.front().y - centre_y, some.back().y - centre_y + from.size()}, band);
          if (y.empty()) continue;
          device_.commands().dispatch(
              {embedded::clean_add_copies_comp},
              {target.rows(y), source.rows(from),
               gpu::TexelRange{list.whole(), gpu::TexelFormat::rgba32f}, scan.sky_spans()},
              glsl::CopiesParameters{static_cast<int>(first), static_cast<int>(first + some.size()),
                                     x.begin, y.begin, shape.centre_x(), centre_y, shape.width,
                                     from.size(), source.pitch(), target.pitch()},
              along_rows(x.size(), y.size()));
          device_.commands().submit();
        }
      }
    }
  }

  minor::ListResult clean_list(const minor::ListProblem& problem,
                               const RunContext& context) override {
    return uvsplat::clean_list(device_, problem, context);
  }

 private:
  gpu::Device& device_;
};

}  // namespace

std::unique_ptr<minor::Primitives> make_minor_primitives(VulkanBackend& backend) {
  return std::make_unique<VulkanPrimitives>(backend.device());
}

}  // namespace uvsplat
