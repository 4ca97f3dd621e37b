#pragma once

#include "engine/clean/major_cycles.hpp"
#include "jobs/image/clean_script.hpp"
#include "jobs/image/imaging_report.hpp"
#include "jobs/image/planes/clean_group.hpp"

namespace uvsplat {

/// What automatic depth has the memory for.
struct CleanRoom {
  bool for_trials = true;
  bool for_scales = true;
};

struct CleanProgress {
  std::vector<CycleRecord> history;  ///< Over all steps; empty before the first.
  CycleRecord current;
  std::optional<CleanStop> stop;
  int divergences = 0;  ///< Cycles that were undone for that.
};

/// Cleans groups of planes side by side, a major cycle at a time, and remembers how.
class Cleaner {
 public:
  /// There is at least one group, and their residuals are those of their models.
  Cleaner(std::vector<CleanGroup> groups, bool lists_components, CleanRoom room);

  /// Whether another step of this script would do nothing.
  bool finished(const CleanScript& script) const {
    return finished_ && script.options() == options_;
  }
  /// Another script goes on from the present models. After an exception, nothing here can be used.
  void step(const CleanScript& script, const RunContext& context);

  /// That of the first group with a part in this plane. It has no stop until all have stopped.
  CleanProgress progress(PlaneId plane) const;
  /// As a steps file must give them to make the same models.
  const std::vector<CleanStep>& steps() const { return steps_; }
  void add_to(CleanOutcome& outcome) const;
  /// What the first group has come to.
  std::string summary() const;
  /// Of the first group, before any step.
  double first_peak_jy() const { return runs_.front().progress.history.front().peak_jy; }
  /// If they are listed: calls `take` with the models, as components, of each group that has the
  /// first product.
  void list_components(
      const std::function<void(const CleanGroup&, std::span<const ScaleComponent>)>& take) const;

 private:
  /// The flux in each plane, by scale, row and column.
  using Tally = std::map<std::tuple<double, int, int>, std::vector<double>>;
  struct Run {
    CleanGroup group;
    std::shared_ptr<Image> mask;
    std::unique_ptr<Deconvolver> deconvolver;
    std::unique_ptr<MajorCycles> cycles;
    CycleRecord start;
    std::size_t records_noted = 0;
    int divergences = 0;  ///< Without the present step.
    CleanProgress progress;
    Tally tally;  ///< Without the present step.
  };

  bool between_steps() const;
  int max_components() const;
  CleanStep next_step(const CleanScript& script) const;
  void start(CleanStep next, const CleanScript& script, const RunContext& context);
  Tally tally_so_far(const Run& run) const;
  void take_note();

  bool lists_components_;
  CleanRoom room_;
  std::vector<Run> runs_;

  CleanOptions options_;
  std::size_t file_steps_begun_ = 0;
  std::vector<CleanStep> steps_;
  int cycle_limit_ = 0;  ///< Of the present step, which may be left before it gets there.
  bool finished_ = false;
};

}  // namespace uvsplat
