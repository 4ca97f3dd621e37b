#include "viewer/cloud_renderer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "spirv/view.hpp"

namespace uvsplat::viewer {
namespace {

/// Few points are drawn large, so that each can be seen.
float point_size(std::size_t count, const Area& area) {
  const double room = area.width() * area.height() / static_cast<double>(count);
  const double size = room > 40 ? 3 : room > 4 ? 2 : 1;
  return static_cast<float>(std::clamp(std::round(size * ImGui::GetFontSize() / 15), 1.0, 8.0));
}

bool same(const glsl::PointParameters& a, const glsl::PointParameters& b) {
  using Words = std::array<std::uint32_t, sizeof a / 4>;
  return std::bit_cast<Words>(a) == std::bit_cast<Words>(b);
}

}  // namespace

void CloudRenderer::draw(Painter& painter, const Plot& plot, const live::SharedCloud& cloud,
                         const CloudStyle& style, bool hurried) {
  const Area& area = plot.area();
  const auto most = static_cast<int>(painter.device().limits().framebuffer_side);
  const int width = std::min(static_cast<int>(area.width()), most);
  const int height = std::min(static_cast<int>(area.height()), most);
  if (!sums_ || sums_->shape().width != width || sums_->shape().height != height) {
    sums_ = std::make_shared<gpu::Texture>(
        painter.device(),
        gpu::TextureShape{gpu::TextureKind::canvas, gpu::TexelFormat::rgba32f, width, height});
    drawn_ = 0;
  }
  const glsl::PointParameters parameters{
      .centre_x = static_cast<float>(plot.centre().x),
      .centre_y = static_cast<float>(plot.centre().y),
      .scale_x = static_cast<float>(2 * plot.scale().x / area.width()),
      .scale_y = static_cast<float>(2 * plot.scale().y / area.height()),
      .size = point_size(cloud->count, area),
      .against_distance = style.against_distance,
      .palette = static_cast<int>(style.palette)};
  const std::size_t first = cloud == cloud_ && same(parameters, parameters_) ? drawn_ : 0;
  const std::size_t part = painter.device().info().software ? 30'000 : 2'000'000;
  const std::size_t more = first == 0 ? part : hurried ? 0 : 4 * part;
  const std::size_t end = std::min(first + more, cloud->count);
  if (end > first) {
    painter.before_painting(
        [=, this, &painter] { add_points(painter, cloud, parameters, first, end); });
  }

  const float cover =
      static_cast<float>(end) * parameters.size * parameters.size / (area.width() * area.height());
  const glsl::DensityParameters density{1.5F + 12 * cover, style.overlay ? 0 : colours::plot};
  ImGui::GetWindowDrawList()->AddImage(
      painter.brush({embedded::view_density_frag}, {sums_.get()}, density, !style.overlay, sums_),
      area.low, area.high, {0, 0}, {static_cast<float>(width), static_cast<float>(height)});
}

/// The painter has waited for the last frame, so the cloud before this one is no longer in use.
void CloudRenderer::add_points(Painter& painter, const live::SharedCloud& cloud,
                               glsl::PointParameters parameters, std::size_t first,
                               std::size_t end) {
  constexpr std::size_t point_bytes = 16;
  cloud_ = cloud;
  parameters_ = parameters;
  drawn_ = end;
  const int copies = parameters.against_distance == 0 && cloud->mirrored ? 2 : 1;
  for (parameters.mirrored = 0; parameters.mirrored < copies; ++parameters.mirrored) {
    painter.device().commands().draw(
        {.vertex = {embedded::view_points_vert},
         .fragment = {embedded::view_points_frag},
         .target = sums_.get(),
         .area = {0, 0, sums_->shape().width, sums_->shape().height},
         .clear = first == 0 && parameters.mirrored == 0,
         .points = cloud->buffer.range(first * point_bytes, (end - first) * point_bytes)},
        {painter.palettes()}, parameters);
  }
}

}  // namespace uvsplat::viewer
