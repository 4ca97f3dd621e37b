#include "compute/vulkan/clean/minor_primitives.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compute/cpu/pixel_rows.hpp"
#include "compute/vulkan/clean/bright_pixels.hpp"
#include "compute/vulkan/clean/list_clean.hpp"
#include "compute/vulkan/clean/minor_cycle.hpp"
#include "compute/vulkan/fourier/vulkan_transform.hpp"
#include "compute/vulkan/vulkan_image.hpp"
#include "engine/gpu/device_grid.hpp"
#include "shaders/clean/list.h"
#include "spirv/clean.hpp"

namespace uvsplat {
namespace {

using minor::Place;

/// Every device launches this many workgroups along an axis.
constexpr int rows_a_dispatch = 65535;
constexpr std::size_t places_a_gather = std::size_t{1} << 20;

gpu::Workgroups along_rows(int invocations, int rows) {
  return {gpu::groups_for(invocations, glsl::list_invocations), static_cast<std::size_t>(rows)};
}

/// For some rows of the target, the places whose copies of some rows of the source reach them.
std::vector<glsl::CopiesRow> rows_reached(const ImageGeometry& source, IndexRange source_rows,
                                          std::span<const Place> places,
                                          const ImageGeometry& target, IndexRange target_rows) {
  std::vector<glsl::CopiesRow> rows;
  for (int y = target_rows.begin; y < target_rows.end; ++y) {
    const auto reaching = [&](int source_row) {
      return std::ranges::upper_bound(places, y + source.centre_y() - source_row, {}, &Place::y);
    };
    const std::span some(reaching(source_rows.end), reaching(source_rows.begin));
    glsl::CopiesRow& row = rows.emplace_back();
    if (some.empty()) continue;
    const auto [left, right] = std::ranges::minmax(some, {}, &Place::x);
    const IndexRange x =
        overlap(IndexRange{left.x - source.centre_x(), right.x - source.centre_x() + source.width},
                cpu::sky_columns(target, y));
    const auto first = static_cast<int>(some.data() - places.data());
    if (!x.empty()) row = {x.begin, x.end, first, first + static_cast<int>(some.size())};
  }
  return rows;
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
    const std::uint32_t peak = magnitude_of(statistics.peak);
    MinorCycle cycle(device_);
    cycle.resume({.top_magnitude = peak});
    BrightPixels pixels(device_, capacity);
    pixels.select(image, mask, std::min(magnitude_above(floor), peak), cycle);
    cycle.read();
    minor::BrightPlaces bright{.level = std::bit_cast<float>(cycle.state().floor_magnitude)};
    for (const glsl::PixelValue& pixel : pixels.download(cycle.state().candidates))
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
    const VulkanImage& source = on_device(any_source);
    const VulkanImage& target = on_device(any_target);
    const ImageGeometry& shape = target.geometry();
    // A copy costs up to the target's whole width, in each row that it reaches.
    const std::size_t cost =
        static_cast<std::size_t>(shape.width) * std::min(source.geometry().height, shape.height);
    const std::size_t at_once = std::min<std::size_t>(
        gpu::groups_for(subtractions_a_dispatch(device_), cost), max_loop_iterations);
    for (std::size_t first = 0; first < places.size(); first += at_once) {
      const auto some = places.subspan(first, std::min(at_once, places.size() - first));
      const gpu::Buffer list = upload_places(device_, some, factors.subspan(first));
      for (const IndexRange& from : source.bands()) {
        const int centre_y = source.geometry().centre_y() - from.begin;
        const IndexRange reached{some.front().y - centre_y, some.back().y - centre_y + from.size()};
        for (const IndexRange& band : target.bands()) {
          for (IndexRange y = overlap(reached, band); !y.empty(); y.begin += rows_a_dispatch) {
            add_rows(source, from, some, list, target,
                     overlap(y, {y.begin, y.begin + rows_a_dispatch}));
          }
        }
      }
    }
  }

  minor::ListResult clean_list(const minor::ListProblem& problem,
                               const RunContext& context) override {
    return uvsplat::clean_list(device_, problem, context);
  }

 private:
  void add_rows(const VulkanImage& source, IndexRange from, std::span<const Place> places,
                const gpu::Buffer& list, const VulkanImage& target, IndexRange y) {
    const ImageGeometry& shape = source.geometry();
    const auto rows = rows_reached(shape, from, places, target.geometry(), y);
    int widest = 0;
    for (const glsl::CopiesRow& row : rows) widest = std::max(widest, row.end_x - row.first_x);
    const gpu::Buffer table = gpu::upload<glsl::CopiesRow>(device_, rows);
    device_.commands().dispatch(
        {embedded::clean_add_copies_comp},
        {target.rows(y), source.rows(from),
         gpu::TexelRange{list.whole(), gpu::TexelFormat::rgba32f},
         gpu::TexelRange{table.whole(), gpu::TexelFormat::rgba32ui}},
        glsl::CopiesParameters{y.begin, shape.centre_x(), shape.centre_y() - from.begin,
                               shape.width, source.pitch(), target.pitch()},
        along_rows(widest, y.size()));
    device_.commands().submit();
  }

  gpu::Device& device_;
};

}  // namespace

std::unique_ptr<minor::Primitives> make_minor_primitives(VulkanBackend& backend) {
  return std::make_unique<VulkanPrimitives>(backend.device());
}

}  // namespace uvsplat
