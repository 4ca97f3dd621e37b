#include <fmt/format.h>

#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

/// Along the electric vector, where the polarised intensity is significant. Lengths go by its root.
std::vector<Segment> polarisation_vectors(const live::LinearPolarisation& stokes,
                                          const SkyPicture& picture) {
  constexpr double across_view = 36;
  if (!stokes.q || !stokes.u) return {};
  const ImageGeometry& geometry = stokes.q->geometry;
  const PlanePlacement placement = PlanePlacement::on_sky(geometry);
  const Bounds seen = Bounds::of(
      std::array{placement.pixel_of(picture.corner), placement.pixel_of(picture.opposite)});
  const int step =
      static_cast<int>(std::max(std::max(seen.width(), seen.height()) / across_view, 1.0));
  std::vector<std::pair<Point, std::complex<double>>> found;
  double largest = 0;
  for (int y = geometry.centre_y() % step; y < geometry.height; y += step) {
    for (int x = geometry.centre_x() % step;
         x < geometry.width && y >= seen.low.y && y <= seen.high.y; x += step) {
      const std::complex<double> linear(stokes.q->at(x, y), stokes.u->at(x, y));
      if (!seen.contains({1.0 * x, 1.0 * y}) ||
          !(std::abs(linear) > significant_sigmas * stokes.noise))
        continue;
      found.emplace_back(Point{1.0 * x, 1.0 * y}, linear);
      largest = std::max(largest, std::abs(linear));
    }
  }
  std::vector<Segment> vectors;
  for (const auto& [pixel, linear] : found) {
    // The root halves the angle, which runs from north through east, and east is towards small x.
    const std::complex<double> half = 0.9 * step * std::sqrt(linear / largest);
    vectors.push_back({placement.value_of({pixel.x + half.imag(), pixel.y - half.real()}),
                       placement.value_of({pixel.x - half.imag(), pixel.y + half.real()})});
  }
  return vectors;
}

void draw_beam_in_corner(const Plot& plot, const Beam& beam) {
  const std::vector<Point> offsets = beam_outline(beam);
  const Point reach = Bounds::of(offsets).high;
  const Point scale = plot.scale();
  const Point centre{plot.area().low.x + em(0.8F) + std::abs(reach.x * scale.x),
                     plot.area().high.y - em(0.8F) - std::abs(reach.y * scale.y)};
  std::vector<ImVec2> outline(offsets.size());
  std::ranges::transform(offsets, outline.begin(), [&](Point offset) {
    return ImVec2(static_cast<float>(centre.x + offset.x * scale.x),
                  static_cast<float>(centre.y + offset.y * scale.y));
  });
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddConvexPolyFilled(outline.data(), static_cast<int>(outline.size()),
                           IM_COL32(190, 190, 190, 170));
  list.AddPolyline(outline.data(), static_cast<int>(outline.size()), IM_COL32_WHITE,
                   ImDrawFlags_Closed, 1);
}

}  // namespace

void sky_overlays(State& state, const Plot& plot, SkyPicture& picture) {
  if (const auto& [plane, placement, lowest] = picture.overlay; plane && lowest > 0)
    draw_contours(state.painter, plot, plane, placement, lowest);
  ImDrawList& list = *ImGui::GetWindowDrawList();
  if (picture.plane == (*state.shown)[live::ImageKind::restored]) {
    picture.vectors = polarisation_vectors(state.shown->polarisation, picture);
    widget_notes().texts["vectors"] = fmt::to_string(picture.vectors.size());
  }
  for (const auto& [from, to] : picture.vectors) {
    list.AddLine(plot.to_screen(from), plot.to_screen(to), IM_COL32_BLACK, em(0.2F));
    list.AddLine(plot.to_screen(from), plot.to_screen(to), IM_COL32_WHITE, em(0.08F));
  }
  if (picture.beam) draw_beam_in_corner(plot, *picture.beam);
}

}  // namespace uvsplat::viewer
