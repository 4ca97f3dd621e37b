#pragma once

#include "viewer/cloud_renderer.hpp"
#include "viewer/live/background_race.hpp"
#include "viewer/live/worker.hpp"
#include "viewer/project/autosave.hpp"
#include "viewer/sky_picture.hpp"
#include "viewer/window.hpp"

namespace uvsplat::viewer {

/// What the left button does in a plot.
enum class Tool { pan, region, component, lasso, ripple, box, ellipse, polygon };
enum class SidePage { work, data, display, engine };
enum class Dialog { none, open, save, compare, help, unsaved };
/// Why data are being read, unless they are new.
enum class Rereading { none, field, products, gains };

/// What is worked out from something that never changes, and kept until it or the question is
/// another.
template <class Question, class Answer>
class Memo {
 public:
  template <class Finder>
  const Answer& get(const std::shared_ptr<const void>& subject, const Question& question,
                    Finder&& find) {
    if (subject_.lock() != subject || question_ != question) answer_ = find();
    subject_ = subject;
    question_ = question;
    return answer_;
  }

 private:
  std::weak_ptr<const void> subject_;
  Question question_{};
  Answer answer_{};
};

template <class Each>
using ForEachImage = std::array<Each, live::image_kinds.size()>;

struct History {
  std::vector<Work> undo;
  std::vector<Work> redo;
  bool in_gesture = false;  ///< A drag is one step, which it has recorded.
  bool is_exempt = false;   ///< The present change is no new step.
  int revision = 0;
  bool unsaved = false;
};

/// Work that waits for its samples to be read.
struct AwaitedWork {
  Work work;
  std::optional<Project> project;  ///< If it is from one, which lies there.
  std::filesystem::path path;
};

/// The shape or the component that the pointer last took hold of.
struct Hold {
  enum class List { none, regions, mask, components } list = List::none;
  std::size_t index = 0;
  int handle = -1;   ///< Which corner; −1 for the whole.
  std::string plot;  ///< While it is dragged.
};

struct PinnedImage {
  live::SharedPlane plane;
  SkyFrame frame;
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
  SidePage page = SidePage::work;
  Dialog dialog = Dialog::none;
  std::function<void(State&)> after_asking;  ///< What would lose unsaved work.
  bool closing = false;
  live::BackgroundRace race{Window::wake};
  Gesture gesture;
  Hold hold;
  live::SkyShape::Kind region_kind = live::SkyShape::Kind::box;
  std::optional<Point> sky_pointer;  ///< Where it last was on an image.
  live::Dot picked;                  ///< For the menu of flags.
  Solve solve;
  int gains_antenna = any_antenna;
  live::ChartY gains_quantity = live::ChartY::phase;
  std::string solution_summary;
  std::string fit_summary;
  PinnedImage pinned;
  View sky_view, uv_view, chart_view, grid_view;
  CloudRenderer uv_points;
  std::array<CloudRenderer, 4> chart_points;
  ForEachImage<Memo<double, std::pair<double, double>>> limits;
  ForEachImage<std::optional<Stretch>> locked_stretches;
  ForEachImage<Memo<std::vector<Point>, std::string>> statistics;
  Memo<std::vector<Point>, SpectrumPicture> spectra;
  Memo<std::pair<int, bool>, std::array<std::vector<Point>, 2>> gain_points;
  // This frame's, for a figure.
  std::vector<SkyPicture> pictures;
  const SpectrumPicture* spectrum = nullptr;

  History history;
  std::optional<AwaitedWork> awaited;
  std::map<std::string, OtherField> other_fields;
  Autosave autosave;
  std::filesystem::path recoverable;  ///< The copy of a run that died.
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
  double pointer_seconds = 0;  ///< From the last input to the frame that answers it.

  /// Null while there are no samples: at the start, and for a plain image.
  const live::OpenData* samples() const {
    const auto& data = request.data;
    return data && !data->picture ? data.get() : nullptr;
  }
};

}  // namespace uvsplat::viewer
