#include "engine/clean/clean_history.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

// Where the errors are not noise, the peak alone can jump from one healthy cycle to the next, so
// the rms must rise too.
constexpr double divergent_peak_growth = 1.5;
constexpr double divergent_rms_growth = 1.2;
/// Below this share of the first peak, a residual may be rounding error, which wobbles freely.
constexpr double rounding_level = 1e-5;
constexpr std::size_t cycles_of_patience = 5;

struct Wording {
  std::string_view key;
  std::string_view sentence;
};

/// In the order of CleanStop.
constexpr std::array<Wording, 9> wordings{{
    {"threshold", "The residual reached the threshold."},
    {"noise_threshold", "The residual reached the noise threshold."},
    {"not_confirmed", "Held-out samples confirm no further components."},
    {"iteration_limit", "The limit on components was reached; raise --niter to go deeper."},
    {"major_cycle_limit", "The limit on major cycles was reached; raise --nmiter to go deeper."},
    {"auto_mask_limit",
     "The limit on cycles inside the mask was reached; raise --auto-mask-nmiter to go deeper."},
    {"no_progress", "The residual stopped falling, and the best model was kept."},
    {"diverged",
     "The residual grew, and the best model was kept; try a lower --gain or --mgain, a mask, or a "
     "larger image."},
    {"negative", "The next component would have been negative."},
}};

double peak_magnitude(const CycleRecord& record) {
  return std::abs(record.peak_jy);
}

}  // namespace

std::string_view report_key(CleanStop stop) {
  return wordings.at(static_cast<std::size_t>(stop)).key;
}

std::string describe(CleanStop stop, int divergences) {
  const std::string_view sentence = wordings.at(static_cast<std::size_t>(stop)).sentence;
  if (divergences == 0 || stop == CleanStop::diverged) return std::string(sentence);
  return fmt::format("It diverged in {}, so check the model for false sources. {}",
                     counted(divergences, "major cycle"), sentence);
}

std::size_t best_cycle(std::span<const CycleRecord> history) {
  return std::ranges::min_element(history, {}, &CycleRecord::rms_jy) - history.begin();
}

bool has_diverged(std::span<const CycleRecord> history) {
  const CycleRecord& last = history.back();
  const CycleRecord& best = history[best_cycle(history)];
  if (!std::isfinite(last.rms_jy)) return true;
  return peak_magnitude(last) > divergent_peak_growth * peak_magnitude(best) &&
         last.rms_jy > divergent_rms_growth * best.rms_jy &&
         peak_magnitude(last) > rounding_level * peak_magnitude(history.front());
}

bool has_stalled(std::span<const CycleRecord> history) {
  const std::size_t lowest_peak =
      std::ranges::min_element(history, {}, peak_magnitude) - history.begin();
  return std::max(lowest_peak, best_cycle(history)) + cycles_of_patience < history.size();
}

std::string describe(const CycleRecord& record) {
  const std::string components = counted(record.components, "component");
  if (!std::isfinite(record.rms_jy)) return components + ", residual not finite";
  return fmt::format("{}, model {}, residual peak {}, rms {}", components,
                     format_flux(record.model_flux_jy), format_flux(record.peak_jy),
                     format_flux(record.rms_jy));
}

}  // namespace uvsplat
