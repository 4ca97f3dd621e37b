#include <map>

#include "compute/cpu/bright_pixels.hpp"
#include "compute/cpu/deconvolvers.hpp"
#include "compute/cpu/minor_cycle.hpp"

namespace uvsplat::cpu {
namespace {

constexpr std::size_t max_listed = 65536;
/// The list reaches below the threshold, to catch the pixels that cleaning others lifts above it.
constexpr float list_depth = 0.75F;
/// Components times pixels beyond which the major cycle is left to update the residual.
constexpr double max_subtractions = 1e9;
/// Each block of the list keeps its largest magnitude, so that finding the peak's place is quick.
constexpr int block_entries = 512;
constexpr int blocks_a_task = 16;

class ClarkCycle {
 public:
  ClarkCycle(const CleanPlane& plane, const MinorCycleSettings& settings, const RunContext& context)
      : plane_(plane),
        residual_(on_host(plane.residual)),
        psf_(on_host(plane.psf)),
        mask_(settings.mask),
        context_(context),
        cycle_(settings, on_host(plane.model), context) {}

  MinorCycleResult run() {
    while (true) {
      const ImageStatistics found = CpuBackend().statistics(plane_.residual, mask_);
      const float peak = found.non_finite_pixels > 0 ? INFINITY : std::abs(found.peak);
      if (const auto result = cycle_.end_at(peak)) return *result;
      const float level =
          listing_level(residual_, mask_, list_depth * cycle_.threshold(), peak, max_listed);
      if (const auto result = clean_list(list_above(residual_, mask_, level), level))
        return *result;
      if (static_cast<double>(taken_.size() * psf_.pixels.size()) > max_subtractions) {
        return {MinorCycleStop::needs_residual, cycle_.components()};
      }
      subtract_taken();
    }
  }

 private:
  /// Returns nothing when the list has fallen to `level`, where unlisted pixels may be brighter.
  std::optional<MinorCycleResult> clean_list(PixelList list, float level) {
    const auto size = static_cast<int>(list.value.size());
    std::vector<float> peaks((size + block_entries - 1) / block_entries);
    Component last;
    while (true) {
      parallel_blocks(peaks.size(), blocks_a_task, [&](std::size_t first, std::size_t end) {
        for (auto i = static_cast<int>(first); i < static_cast<int>(end); ++i) {
          const IndexRange entries{i * block_entries, std::min((i + 1) * block_entries, size)};
          peaks[i] = pixel_kernels().subtract_listed(list, entries, psf_, last);
        }
      });
      const auto brightest = std::ranges::max_element(peaks);
      if (*brightest <= level && level > cycle_.threshold()) return {};
      if (const auto result = cycle_.end_at(*brightest)) return result;
      auto at = (brightest - peaks.begin()) * block_entries;
      while (std::abs(list.value[at]) != *brightest) ++at;
      last = cycle_.take(list.x[at], list.y[at], list.value[at]);
      taken_[{last.y, last.x}] += last.flux;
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

  CleanPlane plane_;
  HostImage& residual_;
  const HostImage& psf_;
  const Image* mask_;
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
