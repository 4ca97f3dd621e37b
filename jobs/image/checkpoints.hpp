#pragma once

#include <chrono>

#include "jobs/image/image_outputs.hpp"
#include "jobs/image/planes/clean_group.hpp"

namespace uvsplat {

/// The planes that have a model: every term of every channel, but not the channels' mean.
std::vector<PlaneId> modelled_planes(const ImagingOptions& options);

/// What --continue starts from.
struct FilesToContinue {
  std::map<PlaneId, std::filesystem::path> paths;  ///< For the planes that have a model.
  /// They are of an interrupted run that began with empty models. Finished ones are then of the run
  /// that it was replacing, and are left out.
  bool from_zero = false;
};

FilesToContinue files_to_continue(const ImagingOptions& options);

/// Keeps the models of the last finished major cycle on disk, for --continue. They go to the model
/// files, or for a cube, which is only ever written whole, to a file for each plane.
class Checkpoints {
 public:
  /// `outputs` must outlive it.
  explicit Checkpoints(const ImageOutputs& outputs) : outputs_(outputs) {}

  /// After a major cycle. It writes unless it has just done so.
  void keep(const CleanGroup& group);
  /// For a run that is ending early. It throws nothing, and says what it has kept.
  void rescue(const RunContext& context);
  /// Once the slices so far are finished. Their models are written, unless the outputs `have_them`.
  void settle(bool have_them);

 private:
  using Clock = std::chrono::steady_clock;
  struct Model {
    PlaneLabel label;
    ImageGeometry geometry;
    std::vector<PixelValue> pixels;  ///< Those that are not zero.
  };

  void write(const PlaneLabel& label, const HostImage& image);
  /// All that are unwritten.
  void write();

  const ImageOutputs& outputs_;
  std::map<PlaneId, Model> unwritten_;
  Clock::time_point next_write_ = Clock::now() + std::chrono::seconds(1);
  bool has_written_ = false;
};

}  // namespace uvsplat
