#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/imaging/clean_history.hpp"
#include "engine/imaging/clean_set.hpp"
#include "engine/imaging/clean_settings.hpp"
#include "engine/imaging/local_rms.hpp"
#include "engine/ops/search_image.hpp"

namespace uvsplat {

/// Where and how the minor cycles of a set look for peaks: the joined residual, its weight by the
/// local rms, and the masks. All that it is given must outlive it.
class PeakSearch {
 public:
  /// `components` are those that multi-scale CLEAN has taken so far.
  PeakSearch(Backend& backend, const CleanSet& set, Deconvolver& deconvolver,
             const CleanSettings& settings, const Image* mask,
             const std::vector<ScaleComponent>& components);

  /// Takes in new residuals. The record lacks its counts.
  CycleRecord survey(const RunContext& context);
  /// The signed peak that a minor cycle would start from.
  double peak_jy(const RunContext& context);

  /// Whether components go only where earlier ones are.
  bool confined() const { return confined_; }
  /// Changes that, and returns the new peak.
  double confine(bool confined, const RunContext& context);
  /// The multiple of the noise at which the search, confined or not, ends.
  double final_sigma() const;

  /// For a minor cycle. With `only_above`, it takes only the pixels that start above its threshold.
  MinorCycleSettings minor_settings(double threshold_jy, int most_components, bool only_above);

 private:
  MinorCycleSettings usual_settings();
  Image& area();
  const Image* allowed_pixels();
  double peak_of(const ImageStatistics& statistics) const;
  double weigh_for_threshold(double peak_jy, const RunContext& context);
  double model_flux_jy() const;

  Backend& backend_;
  const CleanSet& set_;
  Deconvolver& deconvolver_;
  const CleanSettings& settings_;
  const Image* mask_;
  const std::vector<ScaleComponent>& components_;
  std::vector<const Image*> residuals_;

  SearchImage joined_;
  std::optional<LocalRms> local_rms_;
  const Image* weight_ = nullptr;
  std::unique_ptr<Image> area_;
  bool confined_ = false;
};

}  // namespace uvsplat
