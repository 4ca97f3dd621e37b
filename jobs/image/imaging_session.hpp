#pragma once

#include <deque>
#include <future>

#include "compute/gridder_choice.hpp"
#include "jobs/image/cleaner.hpp"
#include "jobs/image/effects.hpp"
#include "jobs/image/held_models.hpp"
#include "jobs/image/model_files.hpp"
#include "jobs/image/planes/plane_finisher.hpp"
#include "jobs/image/planes/slice_reader.hpp"
#include "jobs/image/ranks/plane_post.hpp"
#include "jobs/image/stored_samples.hpp"

namespace uvsplat {

/// Where a session's results go. All but `take_image` may be empty.
struct SessionSinks {
  PlaneSink take_image;
  /// It comes before the interval's models.
  std::function<void(int interval, const SourceList&)> take_sources;
  std::function<void(const CleanGroup&)> after_major_cycle;
  std::function<void()> after_cleaned_slices;
};

/// The one driver of imaging. It holds each stage's result, and does one piece of work at a time.
/// Use it from one thread.
class ImagingSession {
 public:
  enum class Stage { open, read, weight, plan, image, clean, restore, done };

  /// For a run to the end. It takes as many planes at a time as fit the memory, and frees each once
  /// it is handed over. All the team steps it, and only the leader's sinks get images.
  ImagingSession(SessionSinks sinks, Team& team, SourceOpener opener);
  /// For exploring. It keeps all planes, cleans them side by side, and hands them over after each
  /// step. The samples must outlive it.
  ImagingSession(const StoredSamples& samples, PlaneSink take_image);
  ImagingSession(const ImagingSession&) = delete;
  ImagingSession& operator=(const ImagingSession&) = delete;

  /// Discards the results from the first stage that these options change. New options for CLEAN go
  /// on from the present models. Throws UsageError, and then changes nothing.
  void update(ImagingOptions options);
  /// Does the next stage, or one major cycle, and returns whether there is more to do. After an
  /// exception it starts again from the samples.
  bool step(const RunContext& context);
  /// The one that step() will do.
  Stage stage() const { return stage_; }
  /// Takes so much from the memory that the options allow.
  void reserve(double bytes);

  // These are for exploring.

  /// Steps until the images that were handed over are up to date, without cleaning.
  void catch_up(const RunContext& context);
  /// New weights and cuts keep the operator, which may then be planned for more samples than are
  /// left. If so this has the next steps plan again, as a run to the end would, and returns true.
  bool make_exact();
  /// Goes back to these models, also after every later change to the dirty images. Without any, it
  /// goes back to the dirty images, or to the models that the options name.
  void restart_cleaning(std::shared_ptr<const HeldModels> start = {});
  /// Hands over, once it has caught up, what a run with the options `written` would have, had it
  /// ended here.
  void hand_over(const SessionSinks& sinks, const ImagingOptions& written,
                 const RunContext& context);
  /// Null before there are models.
  const Cleaner* cleaner() const { return cleaner_ ? &*cleaner_ : nullptr; }
  const SliceImagers& slices() const { return slices_; }
  double device_seconds() const { return choice_.backend ? choice_.backend->device_seconds() : 0; }

  // Each of these holds once the stage that makes it is done.

  const ImagingOptions& options() const { return options_; }
  const PlaneLayout& layout() const { return reader_->layout(); }
  const CleanScript& script() const { return *script_; }
  const ImageGeometry& geometry() const { return geometry_; }
  std::string_view gridder() const { return choice_.gridder->name; }
  const CleanRoom& room() const { return room_; }
  VisibilitySource& source() const { return *source_; }
  const std::shared_ptr<ScratchFile>& scratch() { return reader_->scratch(); }
  /// Without the outputs and their statistics.
  ImagingReport report() const;

 private:
  /// Each slice leaves holes in the heap that aligned arrays cannot use again.
  static constexpr std::size_t slices_between_trims = 32;

  void start_again();
  void open();
  void read();
  void weight();
  void conclude();
  void image();
  void begin_cleaning();
  /// Then each gets one line of the log.
  bool has_many_planes() const { return layout().slices() / slices_together() > 16; }
  void announce(const CleanGroup& group, const RunContext& context) const;
  void sum_up(const CleanGroup& group, const Cleaner& cleaner, const RunContext& context) const;
  void clean();
  void restore();
  void next_slices();
  Finishing finishing(bool cleans) const;
  /// With all that is derived from the planes. The options must outlive it.
  Finishing finishing_for_files(const ImagingOptions& options) const;
  void start_finishing();
  void finish_all(PlaneFinisher& finisher);
  void hand_over_sources(const SessionSinks& sinks) const;

  // In session_planning.cpp.
  void choose_gridder();
  JobOutline outline() const;
  void plan();
  std::size_t slices_together() const;
  int images_in_memory() const;
  Imaging imaging() const;
  SliceImagers plan_slices(std::span<Slice> together, const PlaneLayout& layout);
  void find_room_to_clean(const SliceImagers& slices, MemoryBudget& budget);
  void fit_memory(const SliceImagers& slices, std::span<Slice> waiting);
  void stream(const SliceImagers& slices, const MemoryBudget& budget);
  bool reload();

  // In session_side_by_side.cpp.
  struct LoneSlice;
  std::size_t slices_side_by_side() const;
  void image_side_by_side(std::size_t max_open);
  void image_alone(Slice slice, LoneSlice& made) const;

  SessionSinks sinks_;
  Team& team_;
  SourceOpener opener_;
  const StoredSamples* stored_ = nullptr;  ///< Set for exploring.
  ImagingOptions options_;
  RunContext context_;  ///< That of the present step.
  Stage stage_ = Stage::done;
  double reserved_bytes_ = 0;
  bool wants_exact_ = false;

  // What each stage has made.
  MemoryBudget budget_;
  CleanRoom room_;
  std::future<GridderChoice> starting_;
  GridderChoice choice_;
  std::optional<Division> division_;
  std::unique_ptr<VisibilitySource> source_;
  std::optional<CleanScript> script_;
  std::optional<SliceReader> reader_;
  std::optional<Effects> effects_;
  std::shared_ptr<const StationBeams> mean_beam_;
  std::shared_ptr<const ReusedImages> reused_;
  std::optional<EarlierModels> earlier_;
  std::shared_ptr<const HeldModels> held_;
  ImageGeometry geometry_;
  std::vector<Slice> batch_;
  std::size_t slices_planned_ = 0;   ///< Of the batch.
  std::vector<Slice> uncompressed_;  ///< Kept only to verify against.
  double compression_error_ = 0;
  SliceImagers slices_;
  std::deque<CleanGroup> waiting_groups_;
  std::optional<Cleaner> cleaner_;
  std::optional<PlaneFinisher> finisher_;
  ImagingReport report_;
  std::optional<PlanePost> post_;
};

}  // namespace uvsplat
