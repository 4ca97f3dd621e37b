#pragma once

#include <chrono>

#include "api/image_outputs.hpp"
#include "api/planes/clean_group.hpp"

namespace uvsplat {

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
  /// Once every output is whole.
  void remove() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Model {
    PlaneLabel label;
    ImageGeometry geometry;
    std::vector<PixelValue> pixels;  ///< Those that are not zero.
  };

  void write();

  const ImageOutputs& outputs_;
  std::map<PlaneId, Model> unwritten_;
  Clock::time_point next_write_ = Clock::now() + std::chrono::seconds(1);
  bool has_written_ = false;
};

}  // namespace uvsplat
