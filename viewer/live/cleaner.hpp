#pragma once

#include "jobs/image/planes/clean_group.hpp"
#include "viewer/live/request.hpp"

namespace uvsplat::live {

/// A step as `uvsplat image` must run it to make the same model.
struct StepTaken {
  CleanStep step;  ///< Its mask's path is not set.
  std::shared_ptr<const HostImage> mask;
  bool scripted = false;  ///< Then its bound on the noise is the file's, not an estimate.
  /// Several groups each had a bound of their own, and the step's is the largest.
  bool own_bounds = false;
};

struct CleanProgress {
  std::vector<CycleRecord> history;  ///< Over all steps; empty before the first.
  CycleRecord current;
  std::optional<CleanStop> stop;
};

/// Cleans groups of planes side by side, a step at a time, and remembers how.
class Cleaner {
 public:
  /// The groups' residuals are the dirty images. `centre` is the phase centre.
  Cleaner(Backend& backend, std::vector<CleanGroup> groups, SkyDirection centre);

  /// Whether another step with this recipe would do nothing.
  bool finished(const Recipe& recipe) const { return finished_ && recipe == recipe_; }
  /// `mask` is the recipe's, or null for none. After an exception, nothing here can be used.
  void step(const Recipe& recipe, const std::shared_ptr<const HostImage>& mask,
            const RunContext& context);

  /// That of the first group with a part in this plane. It has no stop until all have stopped.
  CleanProgress progress(PlaneId plane) const;
  const std::vector<StepTaken>& steps() const { return steps_; }

 private:
  struct Run {
    CleanGroup group;
    std::unique_ptr<Deconvolver> deconvolver;
    std::unique_ptr<CottonSchwab> cycles;
    CycleRecord start;
    std::size_t records_noted = 0;
    CleanProgress progress;
  };

  const ImageGeometry& geometry() const;
  bool between_steps() const;
  int most_components() const;
  void start(StepTaken step);
  StepTaken next_step(const std::shared_ptr<const HostImage>& mask) const;
  void take_note();

  Backend& backend_;
  SkyDirection centre_;
  std::unique_ptr<Image> mask_;
  std::vector<Run> runs_;

  Recipe recipe_;
  std::size_t script_done_ = 0;
  std::vector<StepTaken> steps_;
  int cycle_limit_ = 0;  ///< Of the present step, which may be left before it gets there.
  bool finished_ = false;
};

}  // namespace uvsplat::live
