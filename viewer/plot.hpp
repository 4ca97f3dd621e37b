#pragma once

#include <functional>
#include <optional>
#include <span>

#include "engine/plot/sky_axes.hpp"
#include "engine/plot/ticks.hpp"
#include "viewer/theme.hpp"

namespace uvsplat::viewer {

/// Pixels of the window.
struct Area {
  ImVec2 low;
  ImVec2 high;

  float width() const { return high.x - low.x; }
  float height() const { return high.y - low.y; }
  ImVec2 centre() const { return {(low.x + high.x) / 2, (low.y + high.y) / 2}; }
};

/// How far a plot is panned and zoomed from its home. Plots that share one move together.
struct View {
  Point shift;
  Point zoom{1, 1};
};

/// The room for an upright axis, in ems.
inline constexpr float plot_margin = 4;

struct PlotShape {
  Bounds home;
  bool flipped = false;    ///< x grows to the left.
  bool square = false;     ///< Both axes have one scale.
  bool hugs_home = false;  ///< The frame is no larger than the home.
  bool has_colour_bar = true;
  float left_margin = plot_margin;  ///< In ems.
};

struct Axis {
  std::string title;
  double unit = 1;
  /// In place of round numbers. Places run from 0 to 1, rightwards or upwards.
  std::vector<AxisTick> ticks;
  double origin = 0;     ///< What the plot's values are counted from.
  bool labelled = true;  ///< Or else its neighbour's labels serve.

  /// Its own, or about so many round ones between the values at its ends.
  std::vector<AxisTick> ticks_between(double first, double last, double count) const;
};

/// A path that the pointer is drawing, in the values of one plot.
struct Gesture {
  std::string plot;
  std::vector<Point> points;
};

/// One frame's plot: its place on the screen, the pointer's part in it, and its axes.
class Plot {
 public:
  /// Takes the pointer's input: the wheel zooms, a drag with another button than the left pans, and
  /// so does one with the left if `left_pans`.
  Plot(std::string name, const Area& outer, const PlotShape& shape, View& view, bool left_pans);

  const std::string& name() const { return name_; }
  const Area& area() const { return area_; }
  bool usable() const { return area_.width() >= 8 && area_.height() >= 8; }
  ImVec2 to_screen(Point value) const;
  Point to_value(ImVec2 place) const;
  Point centre() const { return centre_; }
  /// Pixels for each unit of value. It is negative where the value grows leftwards or upwards.
  Point scale() const { return scale_; }
  /// The value under the pointer, if that is over the plot.
  std::optional<Point> pointer() const;
  bool clicked() const { return clicked_; }
  /// In pixels, from the pointer.
  float distance_to(Point value) const;

  /// Follows a drag of the left button in `gesture`, and returns its path when it ends.
  std::optional<std::vector<Point>> trace(Gesture& gesture, std::span<const ImVec2> trail) const;

  /// Runs `draw` with all that it draws cut off at the frame.
  void clipped(const std::function<void()>& draw) const;
  void fill_background() const;
  void outline(std::span<const Point> corners, ImU32 colour, bool closed = true) const;
  void draw_axes(const Axis& x, const Axis& y) const;
  /// The stretch's values are divided by `unit.size` for the labels.
  void draw_colour_bar(Stretch stretch, Palette palette, const DisplayUnit& unit,
                       const std::function<std::string(double)>& label = tick_label) const;
  /// Text on a dark patch. The anchor runs from (0, 0) at the top left to (1, 1).
  void label(const std::string& text, ImVec2 anchor, ImU32 colour = colours::text) const;

 private:
  void lay_out(const Area& outer, const PlotShape& shape, const View& view);
  void navigate(View& view, bool square, bool left_pans) const;
  std::vector<AxisTick> round_ticks(const Axis& axis, bool upright) const;

  std::string name_;
  Area area_;
  Point centre_;
  Point scale_;
  bool hovered_ = false;
  bool held_ = false;
  bool clicked_ = false;
};

/// The multiple of a wavelength that suits distances up to `largest`.
DisplayUnit wavelength_unit(double largest);

}  // namespace uvsplat::viewer
