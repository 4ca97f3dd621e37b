#pragma once

#include "viewer/live/saving.hpp"
#include "viewer/live/session_planes.hpp"
#include "viewer/live/work_log.hpp"

namespace uvsplat::live {

/// The pieces of work, most urgent first.
enum class Task {
  none,
  preview,
  image,
  plane,
  mask,
  options,
  reset,
  lasso,
  points,
  chart,
  grid,
  clean,
  ripple,
  moments
};

/// Brings its sessions, and what is shown of them, towards a request one task at a time. Use it
/// from one thread.
class Workbench {
 public:
  /// Sets of more than `preview_samples` get a preview from a third as many; 0 suits the device.
  Workbench(const gpu::DeviceOptions& device, std::uint64_t preview_samples,
            std::function<void(const Snapshot&)> publish);

  Task next_task(const Request& request) const;
  /// Whether this task makes the first picture for its request.
  bool comes_first(Task task) const;
  /// Publishes what it makes. After an exception, what was published still stands.
  void run(Task task, const Request& request, WorkLog& log, const std::stop_token& stop);
  /// The images on show must be the full ones of this request.
  Saved save(const SaveRequest& wanted, const Request& request, WorkLog& log,
             const std::stop_token& stop);
  double device_seconds();

 private:
  ImagingOptions session_options(const Settings& settings) const;
  void take_up(const Settings& settings);
  bool keeps_points(const Settings& settings) const;
  void make_preview(const Request& request, WorkLog& log, const RunContext& context);
  void make_image(const Request& request, WorkLog& log, const RunContext& context);
  void begin_showing(const SessionPlanes& planes, const Settings& settings);
  void show_images(SessionPlanes& planes);
  void show_picture(const Request& request, const RunContext& context);
  void choose_plane(const Request& request, const RunContext& context);
  void forget_views();
  void make_exact(const RunContext& context);
  void take_options(const Settings& settings, const RunContext& context);
  void make_mask(const MaskDrawing& drawing);
  void clean(const Request& request, WorkLog& log, const RunContext& context);
  void restart(const Request& request);
  void show_progress(const Cleaner* cleaner);
  void show_file_plane(const Request& request);
  void show_spectra(const Request& request);
  void show_moments(const Request& request, const RunContext& context);
  void make_points(const SampleSet& points, Colouring colouring);
  ChartSource chart_source(const ChunkValues& model) const;
  ChunkValues model_values(bool wanted, const RunContext& context);
  void make_chart(const Request& request, const RunContext& context);
  void find_lassoed(const std::shared_ptr<const Lasso>& lasso, const RunContext& context);
  void make_grid(const GridRequest& request, const RunContext& context);
  void trace_ripple(const std::optional<Bounds>& box, const RunContext& context);
  void dispatch(Task task, const Request& request, WorkLog& log, const RunContext& context);

  gpu::Device device_;
  std::uint64_t preview_samples_;
  std::function<void(const Snapshot&)> publish_;
  std::unique_ptr<Backend> raster_;  ///< For the picture of the grid.

  std::shared_ptr<const OpenData> data_;
  std::optional<StoredSamples> subset_;
  std::optional<SessionPlanes> preview_;
  double ended_preview_seconds_ = 0;  ///< Of the device.
  std::optional<SessionPlanes> full_;
  const SampleSet* samples_ = nullptr;  ///< Those of the plane on show.
  std::optional<GridProbe> probe_;
  ChunkShares ripple_shares_;
  Snapshot shown_;

  // What the above were last made for.
  std::optional<Settings> previewed_;
  bool imaged_ = false;  ///< Whether the full images are on show.
  std::tuple<PlaneId, bool, MomentKind, bool> chosen_;
  SharedModel start_;  ///< What the full session was given.
  bool start_is_final_ = false;
  std::optional<ChartRequest> charted_;
  std::shared_ptr<const Cube> summed_;
  std::pair<Moments, std::optional<Beam>> moments_;
  std::optional<ImagingOptions> updated_;
  std::optional<MaskDrawing> masked_;
  std::optional<Colouring> coloured_;
  std::optional<GridRequest> gridded_;
  std::optional<Bounds> traced_;
  bool chart_is_stale_ = false;  ///< Its model is, as may be the ripple's.
  bool ripple_is_stale_ = false;
  int steps_done_ = 0;
  int resets_done_ = 0;
};

}  // namespace uvsplat::live
