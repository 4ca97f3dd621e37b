#pragma once

#include <optional>
#include <vector>

#include "engine/clean/clean_history.hpp"
#include "engine/clean/clean_set.hpp"
#include "engine/clean/clean_settings.hpp"
#include "engine/clean/kept_image.hpp"
#include "engine/clean/peak_search.hpp"
#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// Alternates minor cycles with major cycles, which subtract the model from the visibilities.
/// A cycle that diverges is undone and tried again less deeply, a few times at most.
/// Between steps the residual is that of the model. All that it is given must outlive it.
class CottonSchwab {
 public:
  /// The residuals must be those of the models: the dirty images, for models of zeros. So to go on
  /// with another mask or other settings, make a new driver on the same planes.
  CottonSchwab(Backend& backend, CleanSet set, Deconvolver& deconvolver, CleanSettings settings,
               const Image* mask = nullptr);
  CottonSchwab(const CottonSchwab&) = delete;
  CottonSchwab& operator=(const CottonSchwab&) = delete;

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
  /// What multi-scale CLEAN has put into the models, less what was undone.
  const std::vector<ScaleComponent>& components() const { return components_; }

 private:
  void measure(int cycle, int components, const RunContext& context);
  void keep_as_best();
  double final_threshold_jy() const;
  void run_cycle(const RunContext& context);
  MinorCycleResult clean_down_to(double threshold_jy, const RunContext& context);
  void update_auto_mask(const RunContext& context);
  bool threshold_reached() const;
  void recover(const RunContext& context);
  void return_to_best(const RunContext& context);
  std::optional<CleanStop> reason_to_stop() const;
  void finish(CleanStop reason, const RunContext& context);

  CleanSet set_;
  Deconvolver& deconvolver_;
  CleanSettings settings_;
  std::vector<ScaleComponent> components_;
  std::optional<PeakSearch> search_;

  std::vector<KeptImage> best_models_;
  std::size_t best_components_ = 0;
  std::vector<CycleRecord> history_;
  std::size_t current_ = 0;
  double mgain_;
  int retries_ = 0;
  /// The noise that the last cycle outside the automatic mask started from.
  double open_noise_jy_ = 0;
  /// The factor by which cycles inside that mask have changed the noise.
  double confined_noise_ratio_ = 1;
  bool diverged_ = false;
  bool met_negative_ = false;
  bool minor_cycle_went_all_the_way_ = false;
  std::optional<CleanStop> stop_;
};

}  // namespace uvsplat
