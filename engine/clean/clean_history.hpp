#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace uvsplat {

enum class CleanStop {
  threshold,
  noise_threshold,
  not_confirmed,
  iteration_limit,
  major_cycle_limit,
  auto_mask_limit,
  no_progress,
  diverged,
  negative,
};

/// The enumerator's name, for reports.
std::string_view report_key(CleanStop stop);
/// For people. It also tells of cycles that diverged on the way.
std::string describe(CleanStop stop, int divergences = 0);

/// The state after a major cycle. Cycle 0 is the state before cleaning.
struct CycleRecord {
  int cycle = 0;
  int components = 0;   ///< So far.
  double peak_jy = 0;   ///< The signed peak that the next cycle starts from, within its masks.
  double rms_jy = 0;    ///< Within the mask. Infinite if a pixel is not finite.
  double noise_jy = 0;  ///< The robust noise of the whole residual.
  double model_flux_jy = 0;
};

// These judge a history that is not empty.

/// The cycle that left the lowest rms.
std::size_t best_cycle(std::span<const CycleRecord> history);
/// Whether the last cycle is worse than the best by more than a healthy run wobbles.
bool has_diverged(std::span<const CycleRecord> history);
/// Whether several cycles in a row have brought neither a new lowest peak nor a new lowest rms.
bool has_stalled(std::span<const CycleRecord> history);

/// Its components, its model and its residual.
std::string describe(const CycleRecord& record);

}  // namespace uvsplat
