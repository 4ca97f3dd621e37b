#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "compute/search/trial_imagers.hpp"
#include "compute/vulkan/fourier/vkfft_plan.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/gpu/commands.hpp"
#include "shaders/search/search.h"
#include "spirv/search.hpp"

namespace uvsplat::search {
namespace {

constexpr std::size_t images_per_draw = std::size_t{2} * glsl::search_planes;

std::uint32_t packed(const Taps& taps) {
  constexpr float max_tap = (1 << glsl::search_tap_bits) - 1;
  std::uint32_t word = 0;
  for (int i = 0; i < support; ++i)
    word |= std::lround(taps.weights[i] * max_tap) << (i * glsl::search_tap_bits);
  return word;
}

[[noreturn]] void refuse(const gpu::Device& device, std::string_view reason) {
  throw ResourceError(fmt::format("the search cannot run on {}: {}; use --gridder cpu",
                                  device.info().name, reason));
}

/// How many planes are transformed at once. A software driver is fastest within the cache.
int slab_planes(const gpu::Device& device, std::size_t side) {
  const gpu::DeviceLimits& limits = device.limits();
  const std::size_t plane_bytes = side * side * sizeof(Complex);
  if (!device.info().float_blending || limits.point_size < support)
    refuse(device, "it cannot blend large points into 32-bit float attachments");
  if (side > limits.framebuffer_side || plane_bytes > limits.storage_buffer_bytes)
    refuse(device, fmt::format("a grid of {} cells a side is too large for it", side));
  const std::size_t max_bytes = device.info().software ? 8 << 20 : 128 << 20;
  int planes = glsl::search_planes;
  while (planes > 1 && planes * plane_bytes > max_bytes) planes /= 2;
  return planes;
}

class RasterTrialImager final : public TrialImager {
 public:
  RasterTrialImager(const SearchGrid& grid, const gpu::DeviceOptions& options)
      : grid_(grid),
        side_(grid.side()),
        device_(options),
        slab_planes_(slab_planes(device_, side_)),
        canvas_(device_, {.kind = gpu::TextureKind::canvas,
                          .width = grid.side(),
                          .height = grid.side(),
                          .layers = glsl::search_layers}),
        slab_(device_, slab_planes_ * side_ * side_ * sizeof(Complex)),
        plan_(device_, grid.side(), slab_),
        correction_(gpu::upload<float>(device_, grid.correction())),
        columns_(device_, images_per_draw * side_ * 4 * sizeof(float)) {
    device_.commands().fill(columns_.whole());
  }

  std::string device() const override { return device_.info().name; }

  void set_points(std::span<const GridPoint> points) override {
    points_ = points.size();
    staged_.assign(images_per_draw * points_, 0);
    if (staged_.size() * sizeof(Complex) > device_.limits().storage_buffer_bytes)
      refuse(device_, "an integration has too many samples for it");
    std::vector<std::array<std::uint32_t, 4>> sprites;
    sprites.reserve(2 * points_);
    for (std::uint32_t value = 0; value < 2 * points_; ++value) {
      const float sign = value % 2 == 0 ? 1 : -1;
      const Taps u = grid_.taps(sign * points[value / 2].u);
      const Taps v = grid_.taps(sign * points[value / 2].v);
      sprites.push_back(
          {static_cast<std::uint32_t>(u.first << 16 | v.first), value, packed(v), packed(u)});
    }
    sprites_ = gpu::upload<std::array<std::uint32_t, 4>>(device_, sprites);
    values_ = gpu::Buffer(device_, staged_.size() * sizeof(Complex));
  }

  std::vector<ImagePeak> find_peaks(std::size_t images, const Filler& fill) override {
    constexpr std::size_t draw_bytes = images_per_draw * sizeof(ImagePeak);
    static_assert(draw_bytes % gpu::binding_alignment == 0);
    if (images == 0) return {};
    const std::size_t draws = gpu::groups_for(images, images_per_draw);
    if (peaks_.bytes() < draws * draw_bytes) peaks_ = gpu::Buffer(device_, draws * draw_bytes);
    for (std::size_t draw = 0; draw < draws; ++draw) {
      // The device is still at work on the draw before.
      const std::size_t first = draw * images_per_draw;
      const std::size_t count = std::min(images - first, images_per_draw);
      parallel_for(count + count % 2, [&](std::size_t i) {
        const auto values = std::span(staged_).subspan(i * points_, points_);
        if (i < count) {
          fill(first + i, values);
        } else {
          std::ranges::fill(values, 0);
        }
      });
      values_.write<Complex>(staged_);
      record(count, peaks_.range(draw * draw_bytes, draw_bytes));
    }
    std::vector<ImagePeak> peaks(images);
    peaks_.read<ImagePeak>(peaks);
    return peaks;
  }

 private:
  void record(std::size_t images, const gpu::BufferRange& peaks) {
    gpu::Commands& commands = device_.commands();
    glsl::SearchParameters given{grid_.side(), static_cast<int>(points_), 0};
    commands.draw({.vertex = {embedded::search_trials_vert},
                   .fragment = {embedded::search_trials_frag},
                   .target = &canvas_,
                   .layers = glsl::search_layers,
                   .area = {0, 0, grid_.side(), grid_.side()},
                   .clear = true,
                   .points = sprites_.whole()},
                  {values_.whole()}, given);
    const std::size_t across = gpu::groups_for(side_, glsl::search_workgroup);
    const std::size_t tiles = side_ / glsl::search_tile;
    for (std::size_t plane = 0; 2 * plane < images; plane += slab_planes_) {
      given.first_plane = static_cast<int>(plane);
      commands.dispatch({embedded::search_unpack_comp}, {&canvas_, slab_.whole()}, given,
                        {across, side_, slab_planes_});
      plan_.transform();
      commands.dispatch({embedded::search_transpose_comp}, {slab_.whole()}, given,
                        {tiles, tiles, slab_planes_});
      plan_.transform();
      commands.dispatch({embedded::search_column_peaks_comp},
                        {slab_.whole(), correction_.whole(), columns_.whole()}, given,
                        {across, slab_planes_});
    }
    commands.dispatch({embedded::search_image_peaks_comp}, {columns_.whole(), peaks}, given, {});
    commands.submit();
  }

  const SearchGrid& grid_;
  std::size_t side_;
  gpu::Device device_;
  std::size_t slab_planes_;
  gpu::Texture canvas_;
  gpu::Buffer slab_;
  VkFftPlan plan_;
  gpu::Buffer correction_;
  gpu::Buffer columns_;
  gpu::Buffer sprites_;
  gpu::Buffer values_;
  gpu::Buffer peaks_;
  std::size_t points_ = 0;
  std::vector<Complex> staged_;
};

}  // namespace

std::unique_ptr<TrialImager> make_raster_trial_imager(const SearchGrid& grid,
                                                      const gpu::DeviceOptions& options) {
  return std::make_unique<RasterTrialImager>(grid, options);
}

}  // namespace uvsplat::search
