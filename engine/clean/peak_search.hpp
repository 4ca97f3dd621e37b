#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/clean/clean_history.hpp"
#include "engine/clean/clean_set.hpp"
#include "engine/clean/clean_settings.hpp"
#include "engine/clean/local_rms.hpp"
#include "engine/ops/search_image.hpp"

namespace uvsplat {

/// Where and how the minor cycles of a set look for peaks: the joined residual, its weight by the
/// local rms, and the masks. All that it is given must outlive it.
class PeakSearch {
 public:
  PeakSearch(Backend& backend, const CleanSet& set, Deconvolver& deconvolver,
             const CleanSettings& settings, const Image* mask);

  /// Takes in new residuals. The record lacks its counts.
  CycleRecord survey(const RunContext& context);
  /// The signed peak that a minor cycle would start from.
  double peak_jy(const RunContext& context);

  /// Whether components go only where earlier ones are.
  bool confined() const { return confined_; }
  /// Confines the search to the models' pixels, or to multi-scale `components`, and returns the new
  /// peak. The first time that a flux is given, the surroundings of brighter places join for good.
  double confine(std::span<const ScaleComponent> components, std::optional<double> widen_above_jy,
                 const RunContext& context);
  /// Undoes that, and returns the new peak.
  double open(const RunContext& context);
  /// The same, where a survey comes next.
  void open();
  /// The multiple of the noise at which the search, confined or not, ends.
  double final_sigma() const;
  /// The flux at which it does. The higher of the two counts.
  double final_jy() const;

  /// For a minor cycle. With `only_above`, it takes only the pixels that start above its threshold.
  MinorCycleSettings minor_settings(double threshold_jy, int max_components, bool only_above);

 private:
  MinorCycleSettings default_settings() const;
  double measure_noise_jy();
  double reweighted_peak_jy(const RunContext& context);
  double beam_pixels();
  double peak_of(const ImageStatistics& statistics) const;
  double model_flux_jy() const;

  Backend& backend_;
  const CleanSet& set_;
  Deconvolver& deconvolver_;
  const CleanSettings& settings_;
  const Image* mask_;
  std::vector<const Image*> residuals_;

  SearchImage joined_;
  std::optional<LocalRms> local_rms_;
  const Image* weight_ = nullptr;
  std::unique_ptr<Image> area_;
  std::optional<double> beam_pixels_;
  /// Squared channels scatter about a pedestal. Both are in units of the noise.
  double pedestal_ = 0;
  double scatter_ = 1;

  bool confined_ = false;
  std::unique_ptr<Image> confining_mask_;
  std::vector<ScaleComponent> confining_places_;
  bool widened_ = false;
  std::vector<PixelValue> surroundings_;
};

}  // namespace uvsplat
