#pragma once

#include "viewer/live/plane_stack.hpp"
#include "viewer/live/saving.hpp"
#include "viewer/live/work_log.hpp"

namespace uvsplat::live {

/// The pieces of work, most urgent first.
enum class Task {
  none,
  preview,
  image,
  plane,
  beam,
  mask,
  reset,
  points,
  grid,
  ripple,
  clean,
  model_points
};

/// The given beam, or else one fitted to the PSF.
Beam beam_for(const BeamRule& rule, const HostImage& psf, const RunContext& context);

/// Holds the engine's state, and brings it towards a request one task at a time. Use it from one
/// thread.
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
  Backend& backend_for(const std::string& gridder);
  void take_up(const Settings& settings);
  bool keeps_points(const Settings& settings) const;
  void show_picture(const Settings& settings);
  void make_preview(const Request& request, WorkLog& log, const RunContext& context);
  void make_image(const Request& request, WorkLog& log, const RunContext& context);
  void show_dirty(const Imager& imager, const Settings& settings, const BeamRule& beam,
                  const RunContext& context);
  void begin_showing(const Settings& settings, const ImagingPlan& plan, const std::string& gridder);
  void make_planes(const Request& request, const RunContext& context);
  void choose_plane(PlaneId wanted);
  void show_plane();
  /// Those of the plane on show.
  const SampleSet& samples() const;
  ChunkValues predict(const Image& image, const RunContext& context);
  ChunkValues predict_model(const RunContext& context);
  void emit_images(const PlaneSink& sink) const;
  void make_exact(const RunContext& context);
  void change_beam(const BeamRule& beam, const RunContext& context);
  void restore_image();
  void make_mask(const MaskDrawing& drawing);
  void forget_cleaning();
  void clean(const Request& request, WorkLog& log, const RunContext& context);
  void make_points(const SampleSet& points, Colouring colouring);
  void make_model_points(const RunContext& context);
  void make_grid(const GridRequest& request, const RunContext& context);
  void trace_ripple(const std::optional<Bounds>& box, const RunContext& context);
  void dispatch(Task task, const Request& request, WorkLog& log, const RunContext& context);

  gpu::Device device_;
  gpu::DeviceOptions shared_device_;
  std::uint64_t preview_samples_;
  std::function<void(const Snapshot&)> publish_;
  std::map<std::string, std::unique_ptr<Backend>> backends_;

  std::shared_ptr<const OpenData> data_;
  std::optional<NumberedSamples> subset_;
  std::optional<Imager> previewer_;
  std::optional<Imager> imager_;
  std::optional<PlaneStack> stack_;  ///< In its place, for several planes.
  SampleSet plane_samples_;
  std::optional<Cleaner> cleaner_;
  std::optional<GridProbe> probe_;
  ChunkShares ripple_shares_;
  Snapshot shown_;

  // What the above were last made for.
  std::optional<Settings> previewed_;
  std::optional<Settings> imaged_;
  PlaneId chosen_;
  std::optional<MaskDrawing> masked_;
  std::optional<Colouring> coloured_;
  std::optional<GridRequest> gridded_;
  std::optional<Bounds> traced_;
  bool model_points_stale_ = false;
  int steps_done_ = 0;
  int resets_done_ = 0;
};

}  // namespace uvsplat::live
