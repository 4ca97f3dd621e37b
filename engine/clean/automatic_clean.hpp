#pragma once

#include "engine/clean/cotton_schwab.hpp"
#include "engine/clean/free_offset.hpp"

namespace uvsplat {

/// A residual within this factor of the thermal noise has reached it.
inline constexpr double near_thermal = 1.5;

/// Cleans as deep as the data support, in four stages:
///
/// 1. It takes the peaks that no noise could make.
/// 2. It tries deeper cycles on most of the samples, and keeps those that the rest confirm.
/// 3. With all the samples, it cleans to the noise where components already are.
/// 4. If that lowered the noise, it was their sidelobes, and it cleans around the brightest too.
///
/// A small mask already says where the sky is, so that is simply cleaned to the thermal noise.
/// All that it is given must outlive it.
class AutomaticClean final : public MajorCycles {
 public:
  /// The settings' thresholds are not read. Without `held_out` there is no second stage. With
  /// `may_use_scales`, it turns to multi-scale CLEAN once it meets extended emission.
  AutomaticClean(Backend& backend, CleanSet set, Deconvolver& deconvolver, CleanSettings settings,
                 const Image* mask, HeldOutSamples* held_out, bool may_use_scales);

  bool step(const RunContext& context) override;
  /// If it turned to scales, they start with the points that the models then held.
  bool lists_components() const override { return settings_.multiscale.enabled; }

 private:
  enum class Stage { masked, clear_peaks, trials, confined, surroundings };

  void clean_in_mask(const RunContext& context);
  void take_clear_peaks(const RunContext& context);
  void try_deeper(const RunContext& context);
  void clean_confined(const RunContext& context);
  void clean_surroundings(const RunContext& context);
  void begin_stage(Stage next);

  bool turn_to_scales(const RunContext& context);
  CleanStage so_far() const { return {history_.back().cycle, current().components}; }
  /// Steps the driver, and returns whether its stage goes on.
  bool step_driver(const RunContext& context);
  void start_confined(CleanSettings settings, std::optional<double> widen_above_jy);
  void leave_driver();
  double clear_sigma() const;
  void measure_thermal_noise(const RunContext& context);
  CleanStop success() const;
  CycleRecord survey(const RunContext& context);
  std::optional<CleanStop> limit_reached() const;

  Backend& backend_;
  CleanSet set_;
  Deconvolver& deconvolver_;
  CleanSettings settings_;
  const Image* mask_;
  HeldOutSamples* held_out_;
  bool may_use_scales_;

  std::optional<FreeOffset> offset_;
  Stage stage_ = Stage::clear_peaks;
  std::optional<CottonSchwab> driver_;
  std::size_t driver_records_ = 0;     ///< The driver's first record is this one of the history.
  std::size_t driver_components_ = 0;  ///< So many came before it.
  int driver_divergences_ = 0;
  std::optional<CrossValidation> validation_;
  std::optional<double> thermal_jy_;
  int refusals_ = 0;
  bool points_only_ = false;
  double best_confirmation_sigma_ = -1;  ///< Negative until a trial is kept.
};

/// The root of the sum of the squares of so many images of noise passes this multiple of its own
/// noise at hardly any pixel.
double clear_peak_sigma(const ImageGeometry& geometry, int images);

/// The points that hold flux in any of the planes' models, times `factor`.
std::vector<ScaleComponent> model_points(Backend& backend, std::span<const CleanPlane> planes,
                                         float factor = 1);

}  // namespace uvsplat
