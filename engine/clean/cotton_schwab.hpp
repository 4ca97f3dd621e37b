#pragma once

#include <optional>
#include <vector>

#include "engine/clean/clean_set.hpp"
#include "engine/clean/clean_settings.hpp"
#include "engine/clean/kept_image.hpp"
#include "engine/clean/major_cycles.hpp"
#include "engine/clean/peak_search.hpp"
#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// Makes a run one stage of a longer one, whose end someone else announces.
struct CleanStage {
  int cycles = 0;  ///< So far. These count towards the limits.
  int components = 0;
  /// If set, components go only on the models' pixels, or with scales on these places.
  const std::vector<ScaleComponent>* confined_to = nullptr;
  /// They may also go around those that are brighter than this.
  std::optional<double> widen_above_jy;
};

/// Alternates minor cycles with major cycles, which subtract the model from the visibilities.
/// A cycle that diverges is undone and tried again less deeply, a few times at most.
/// Where the final iteration is skipped, the last residuals are the minor cycle's.
/// All that it is given must outlive it.
class CottonSchwab final : public MajorCycles {
 public:
  /// The residuals must be those of the models: the dirty images, for models of zeros. So to go on
  /// with another mask or other settings, make a new driver on the same planes.
  CottonSchwab(Backend& backend, CleanSet set, Deconvolver& deconvolver, CleanSettings settings,
               const Image* mask = nullptr, const std::optional<CleanStage>& stage = {});

  bool step(const RunContext& context) override;
  bool lists_components() const override { return settings_.multiscale.enabled; }

 private:
  void measure(int cycle, int components, const RunContext& context);
  void keep_as_best();
  double final_threshold_jy() const;
  void run_cycle(const RunContext& context);
  double share_to_leave() const;
  bool is_making_mask() const;
  bool goes_on_inside_mask() const;
  MinorCycleResult clean_down_to(double threshold_jy, double peak_jy, int allowed,
                                 const RunContext& context);
  MinorCycleResult clean_inside_mask(double cycle_threshold_jy, int allowed,
                                     const RunContext& context);
  bool is_last_cycle(const MinorCycleResult& minor) const;
  bool has_used_cycles_in_mask() const;
  void update_residuals(const RunContext& context);
  void update_auto_mask(const RunContext& context);
  bool threshold_reached() const;
  void recover(const RunContext& context);
  void return_to_best(const RunContext& context);
  std::optional<CleanStop> reason_to_stop() const;
  void finish(CleanStop reason, const RunContext& context);

  CleanSet set_;
  Deconvolver& deconvolver_;
  CleanSettings settings_;
  bool is_stage_;
  std::optional<PeakSearch> search_;

  std::vector<KeptImage> best_models_;
  std::size_t best_components_ = 0;
  double mgain_;
  /// The noise that the last cycle outside the automatic mask started from.
  double open_noise_jy_ = 0;
  /// The factor by which cycles inside that mask have changed the noise.
  double confined_noise_ratio_ = 1;
  int cycles_in_mask_ = 0;
  /// Whether components were taken since the residuals last came from the visibilities.
  bool residuals_are_stale_ = false;
  bool diverged_ = false;
  bool met_negative_ = false;
  bool minor_cycle_went_all_the_way_ = false;
};

}  // namespace uvsplat
