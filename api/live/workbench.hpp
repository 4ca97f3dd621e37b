#pragma once

#include "api/live/saving.hpp"
#include "api/live/work_log.hpp"

namespace uvsplat::live {

/// The pieces of work, most urgent first.
enum class Task {
  none,
  preview,
  image,
  beam,
  mask,
  reset,
  points,
  grid,
  ripple,
  clean,
  model_points
};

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
  void show_dirty(const Imager& imager, const Settings& settings, const std::optional<Beam>& beam,
                  const RunContext& context);
  void make_exact(const RunContext& context);
  void change_beam(const std::optional<Beam>& beam, const RunContext& context);
  void restore_image();
  void make_mask(const MaskDrawing& drawing);
  void forget_cleaning();
  void clean(const Request& request, WorkLog& log, const RunContext& context);
  void make_points(const Imager& imager, Colouring colouring);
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
  std::optional<Cleaner> cleaner_;
  std::optional<GridProbe> probe_;
  ChunkShares ripple_shares_;
  Snapshot shown_;

  // What the above were last made for.
  std::optional<Settings> previewed_;
  std::optional<Settings> imaged_;
  std::optional<MaskDrawing> masked_;
  std::optional<Colouring> coloured_;
  std::optional<GridRequest> gridded_;
  std::optional<Bounds> traced_;
  bool model_points_stale_ = false;
  int steps_done_ = 0;
  int resets_done_ = 0;
};

}  // namespace uvsplat::live
