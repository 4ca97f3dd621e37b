#include <map>

#include "compute/cpu/bright_pixels.hpp"
#include "compute/cpu/deconvolvers.hpp"
#include "compute/cpu/list_responses.hpp"
#include "compute/cpu/minor_cycle.hpp"

namespace uvsplat::cpu {
namespace {

constexpr std::size_t max_listed = 65536;
/// The list reaches below the threshold, to catch the pixels that cleaning others lifts above it.
constexpr float list_depth = 0.75F;
/// Components times pixels beyond which the major cycle is left to update the residual.
constexpr double max_subtractions = 1e9;
/// A shorter list is searched before another thread could be woken.
constexpr std::size_t entries_a_task = 32768;

class ClarkCycle {
 public:
  ClarkCycle(const CleanPlane& plane, const MinorCycleSettings& settings, const RunContext& context)
      : residual_(on_host(plane.residual)),
        psf_(on_host(plane.psf)),
        settings_(settings),
        context_(context),
        cycle_(settings, on_host(plane.model), context) {}

  MinorCycleResult run() {
    while (true) {
      const BrightPixels bright(residual_, settings_.mask);
      if (const auto result = cycle_.end_at(bright.peak())) return *result;
      const float depth = settings_.only_above ? 1 : list_depth;
      const float level = bright.level_for(depth * cycle_.threshold(), max_listed);
      const auto result = clean_list(bright.above(level), level);
      zero_beyond_horizon(residual_);
      if (result) return *result;
      if (static_cast<double>(taken_.size() * psf_.pixels.size()) > max_subtractions) {
        return {MinorCycleStop::needs_residual, cycle_.components()};
      }
      settings_.mask_only_above();
      subtract_taken();
    }
  }

 private:
  /// Returns nothing when the list has fallen to `level`, where unlisted pixels may be brighter.
  std::optional<MinorCycleResult> clean_list(PixelList list, float level) {
    // A list that reaches the threshold is the last, so the residual's memory is free for this.
    const bool is_last = level <= cycle_.threshold();
    ListResponses responses(list, psf_, is_last ? std::span(residual_.pixels) : std::span<float>());
    std::vector<ListPeak> peaks((list.value.size() + entries_a_task - 1) / entries_a_task);
    const float* response = list.value.data();
    Component last;
    const std::function subtract_last = [&](std::size_t task) {
      const auto first = static_cast<int>(task * entries_a_task);
      const auto end = static_cast<int>(std::min(first + entries_a_task, list.value.size()));
      peaks[task] =
          pixel_kernels().subtract_and_search(list.value.data(), response, {first, end}, last.flux);
    };
    while (true) {
      parallel_for(peaks.size(), subtract_last);
      const auto [magnitude, at] = *std::ranges::max_element(peaks, {}, &ListPeak::magnitude);
      if (magnitude <= level && !is_last) return {};
      if (const auto result = cycle_.end_at(magnitude)) return result;
      last = cycle_.take(list.x[at], list.y[at], list.value[at]);
      if (!is_last) taken_[{last.y, last.x}] += last.flux;
      response = responses.of(at);
    }
  }

  void subtract_taken() {
    scan_rows<int>(psf_.geometry, nullptr, [&](const PixelRow& row, int& /*unused*/) {
      context_.check_stop();
      for (const auto& [pixel, flux] : taken_) {
        subtract_from_row(residual_, row, psf_,
                          {pixel.second, pixel.first, static_cast<float>(flux)});
      }
    });
    taken_.clear();
  }

  HostImage& residual_;
  const HostImage& psf_;
  MinorCycleSettings settings_;
  const RunContext& context_;
  MinorCycle cycle_;
  std::map<std::pair<int, int>, double> taken_;  ///< By row and column, since the last subtraction.
};

}  // namespace

MinorCycleResult run_clark(const CleanPlane& plane, const MinorCycleSettings& settings,
                           const RunContext& context) {
  return ClarkCycle(plane, settings, context).run();
}

}  // namespace uvsplat::cpu
