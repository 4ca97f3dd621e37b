#pragma once

#include "api/live/imager.hpp"
#include "engine/imaging/cotton_schwab.hpp"

namespace uvsplat::live {

/// A step as `uvsplat image` must run it to make the same model.
struct StepTaken {
  CleanStep step;  ///< Its mask's path is not set.
  std::shared_ptr<const HostImage> mask;
  bool scripted = false;  ///< Then its bound on the noise is the file's, not an estimate.
};

struct CleanProgress {
  std::vector<CycleRecord> history;  ///< Over all steps; empty before the first.
  CycleRecord current;
  std::optional<CleanStop> stop;
};

/// Cleans an exact imager's dirty image a step at a time, and remembers how.
class Cleaner {
 public:
  explicit Cleaner(const Imager& imager);

  /// Whether another step with this recipe would do nothing.
  bool finished(const Recipe& recipe) const { return progress_.stop && recipe == recipe_; }
  /// `mask` is the recipe's, or null for none. After an exception, nothing here can be used.
  void step(const Recipe& recipe, const std::shared_ptr<const HostImage>& mask,
            const RunContext& context);

  const CleanProgress& progress() const { return progress_; }
  const std::vector<StepTaken>& steps() const { return steps_; }
  const Image& model() const { return *model_; }
  const Image& residual() const { return *residual_; }

 private:
  void start(StepTaken step);
  StepTaken next_step(const std::shared_ptr<const HostImage>& mask) const;
  void take_note();

  const Imager& imager_;
  std::optional<double> thermal_noise_jy_;
  std::unique_ptr<Image> model_;
  std::unique_ptr<Image> residual_;
  std::unique_ptr<Image> mask_;
  std::unique_ptr<Deconvolver> deconvolver_;
  std::optional<CottonSchwab> cycles_;

  Recipe recipe_;
  std::size_t script_done_ = 0;
  std::vector<StepTaken> steps_;
  int cycle_limit_ = 0;  ///< Of the present step, which may be left before it gets there.
  CycleRecord start_;
  std::size_t records_noted_ = 0;
  CleanProgress progress_;
};

}  // namespace uvsplat::live
