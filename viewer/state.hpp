#pragma once

#include "viewer/cloud_renderer.hpp"
#include "viewer/live/background_race.hpp"
#include "viewer/live/worker.hpp"
#include "viewer/window.hpp"

namespace uvsplat::viewer {

/// What the left button does in a plot.
enum class Tool { pan, statistics, lasso, ripple, box, ellipse, polygon };
/// What the last panel of the lower row shows.
enum class Detail { convergence, grid, ripple, timing };
enum class Dialog { none, open, save, compare, help };

/// Why the same inputs are being read again.
enum class Rereading { none, field, products };

struct Display {
  std::array<bool, live::image_kinds.size()> images{false, true, false, false, true};
  ColourMap map = ColourMap::inferno;
  StretchKind stretch = StretchKind::asinh;
  double percentile = 0;  ///< Of the pixels between the limits; 0 to choose by the noise.
  bool smooth = true;
  bool contours = false;
  double contour_sigma = 5;
  bool sky_coordinates = false;
  Detail detail = Detail::convergence;
  live::GridRequest grid;
  float sky_share = 0.6F;  ///< Of the height.
  bool sky_only = false;
  double ui_scale = 1;  ///< On top of the display's own.
};

/// What undo takes back.
struct Edits {
  Exclusions exclusions;
  live::MaskDrawing mask;

  bool operator==(const Edits&) const = default;
};

/// What is worked out from a plane's pixels, and kept until the plane or the question changes.
template <class Question, class Answer>
class PlaneMemo {
 public:
  template <class Work>
  const Answer& get(const live::SharedPlane& plane, const Question& question, Work&& work) {
    if (plane_.lock() != plane || question_ != question) answer_ = work();
    plane_ = plane;
    question_ = question;
    return answer_;
  }

 private:
  std::weak_ptr<const live::Plane> plane_;
  Question question_{};
  Answer answer_{};
};

/// All that the panels share. They read `shown` and change `request`; the frame then submits it.
struct State {
  Window& window;
  Painter& painter;
  live::Worker& worker;
  ImagingOptions options;  ///< As the command line gave them, but for `cube`.
  std::filesystem::path report;
  StageLog clock;  ///< It has run since the start.

  live::Request request;
  /// How these inputs were first shown, and about which centre.
  ImagingOptions opening;
  SkyDirection opening_centre;
  std::shared_ptr<const live::Snapshot> shown = std::make_shared<live::Snapshot>();
  live::News news;

  Display display;
  Tool tool = Tool::pan;
  Dialog dialog = Dialog::none;
  live::BackgroundRace race{Window::wake};
  Gesture gesture;
  std::optional<Bounds> statistics_box;
  View sky_view, uv_view, amplitude_view, grid_view;
  CloudRenderer uv_points, amplitude_points, model_points;
  std::array<PlaneMemo<double, std::pair<double, double>>, live::image_kinds.size()> limits;
  std::array<PlaneMemo<Bounds, std::string>, live::image_kinds.size()> statistics;

  std::vector<Edits> undo, redo;
  /// While the observation plays: how many of its steps are in, and when that was.
  std::optional<std::pair<double, Clock::time_point>> playing;
  Rereading rereading = Rereading::none;

  std::string prefix;  ///< Of the files to save.
  std::string path_typed;
  std::filesystem::path window_png;  ///< Asked for, and to be written after the next frame.
  std::string readout;               ///< Of this frame.
  std::string message;
  std::string error;
  std::string command;       ///< The last that was copied.
  double frame_seconds = 0;  ///< Noted with each new snapshot, lest showing it cause a new frame.
  double response_seconds = 0;

  /// Null while there are no samples: at the start, and for a plain image.
  const live::OpenData* samples() const {
    const auto& data = request.data;
    return data && !data->picture ? data.get() : nullptr;
  }
};

}  // namespace uvsplat::viewer
