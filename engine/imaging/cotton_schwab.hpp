#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/imaging/clean_history.hpp"
#include "engine/imaging/clean_settings.hpp"
#include "engine/ops/deconvolver.hpp"
#include "engine/ops/measurement_operator.hpp"

namespace uvsplat {

/// Alternates minor cycles with major cycles, which subtract the model from the visibilities.
/// A cycle that diverges is undone and tried again less deeply, a few times at most.
/// Between steps the residual is that of the model. All that it is given must outlive it.
class CottonSchwab {
 public:
  /// The plane's residual must be that of its model: the dirty image, for a model of zeros. So to
  /// go on with another mask or other settings, make a new driver on the same plane.
  CottonSchwab(Backend& backend, MeasurementOperator& measurement, Deconvolver& deconvolver,
               const CleanPlane& plane, const CleanSettings& settings, const Image* mask = nullptr);

  /// Runs one minor and one major cycle, and returns whether there is more to do. If it throws, the
  /// residual may no longer be that of the model.
  bool step(const RunContext& context);
  /// Steps to the end.
  CleanStop run(const RunContext& context);

  /// Why cleaning ended; empty until it has.
  std::optional<CleanStop> stop() const { return stop_; }
  const std::vector<CycleRecord>& history() const { return history_; }
  /// The record of what the plane holds: the last, unless that cycle was undone.
  const CycleRecord& current() const { return history_[current_]; }

 private:
  CycleRecord measure(int cycle, int components) const;
  double final_threshold_jy() const;
  void run_cycle(const RunContext& context);
  MinorCycleResult clean_down_to(double threshold_jy, const RunContext& context);
  const Image* search_area(double threshold_jy);
  void run_major_cycle(const RunContext& context);
  void recover(const RunContext& context);
  void return_to_best(const RunContext& context);
  std::optional<CleanStop> reason_to_stop() const;
  void finish(CleanStop reason, const RunContext& context);

  Backend& backend_;
  MeasurementOperator& measurement_;
  Deconvolver& deconvolver_;
  CleanPlane plane_;
  CleanSettings settings_;
  const Image* mask_;

  std::unique_ptr<Image> best_model_;
  std::unique_ptr<Image> search_area_;
  std::vector<CycleRecord> history_;
  std::size_t current_ = 0;
  double mgain_;
  int retries_ = 0;
  bool diverged_ = false;
  bool minor_cycle_went_all_the_way_ = false;
  std::optional<CleanStop> stop_;
};

}  // namespace uvsplat
