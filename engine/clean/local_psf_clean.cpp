#include "engine/clean/local_psf_clean.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <optional>
#include <utility>

#include "engine/clean/cell_window.hpp"
#include "engine/clean/minor/primitives.hpp"
#include "engine/ops/search_image.hpp"

namespace uvsplat {
namespace {

/// A round of turns leaves this share of the peak, so that no cell gets far ahead of a neighbour
/// with which it shares a source.
constexpr double share_after_round = 0.5;

class LocalPsfClean final : public Deconvolver {
 public:
  LocalPsfClean(Backend& backend, const DeconvolverMaker& make_inner, const PsfGrid& grid,
                std::vector<std::span<const HostImage>> psfs)
      : backend_(backend), grid_(grid), psfs_(std::move(psfs)), inner_(grid.cells()) {
    std::ranges::generate(inner_, make_inner);
  }

  MinorCycleResult run(std::span<const CleanPlane> planes, const MinorCycleSettings& given,
                       const RunContext& context) override {
    MinorCycleSettings settings = given;
    settings.mask_only_above();
    CellWindow window(backend_, planes, settings, grid_, psfs_);
    std::vector<CellPeak> peaks = peaks_of(window, context);
    // Below this, what is left in other cells may be sidelobes that no window reached.
    const double trusted_jy = peaks.front().size_jy * far_sidelobe(planes);
    const double floor_jy = std::max(settings.threshold_jy, trusted_jy);
    MinorCycleResult result;
    for (double lowest_jy = std::numeric_limits<double>::max();;
         peaks = peaks_of(window, context)) {
      const double peak_jy = peaks.front().size_jy;
      if (std::isinf(peak_jy) || peak_jy / minor::divergent_growth > lowest_jy)
        result.stop = MinorCycleStop::diverged;
      if (peak_jy <= floor_jy || result.stop == MinorCycleStop::diverged) break;
      lowest_jy = std::min(lowest_jy, peak_jy);
      const int before = result.components;
      take_turns(window, peaks, std::max(floor_jy, share_after_round * peak_jy), result, context);
      if (result.stop != MinorCycleStop::threshold || result.components == before) break;
    }
    window.finish();
    if (result.stop == MinorCycleStop::threshold && floor_jy > settings.threshold_jy)
      result.stop = MinorCycleStop::needs_residual;
    return result;
  }

  std::optional<double> peak_over_scales(std::span<const CleanPlane> planes,
                                         const MinorCycleSettings& settings,
                                         const RunContext& context) override {
    if (!settings.multiscale.enabled) return {};
    CellWindow window(backend_, planes, settings, grid_, psfs_);
    return peaks_of(window, context).front().size_jy;
  }

 private:
  struct CellPeak {
    std::size_t cell = 0;
    double size_jy = 0;
  };

  /// Every cell would say the same of its scales.
  static RunContext context_of(std::size_t cell, const RunContext& context) {
    return cell == 0 ? context : context.without_notices();
  }

  double peak_of(CellWindow& window, std::size_t cell, const RunContext& context) {
    window.show(cell);
    const MinorCycleSettings& settings = window.settings();
    if (const auto peak =
            inner_[cell]->peak_over_scales(window.planes(), settings, context_of(cell, context)))
      return *peak;
    SearchImage search(backend_, settings.joining);
    const ImageStatistics found = backend_.statistics(
        search.of(residuals_of(window.planes()), settings.search_weight), settings.mask);
    if (found.non_finite_pixels > 0) return std::numeric_limits<double>::infinity();
    return settings.negatives == Negatives::skip ? std::max(found.maximum, 0.0F)
                                                 : std::abs(found.peak);
  }

  /// The highest first.
  std::vector<CellPeak> peaks_of(CellWindow& window, const RunContext& context) {
    std::vector<CellPeak> peaks(inner_.size());
    for (std::size_t cell = 0; cell < peaks.size(); ++cell)
      peaks[cell] = {cell, peak_of(window, cell, context)};
    std::ranges::sort(peaks, {},
                      [](const CellPeak& peak) { return std::pair(-peak.size_jy, peak.cell); });
    return peaks;
  }

  void take_turns(CellWindow& window, std::span<const CellPeak> peaks, double level_jy,
                  MinorCycleResult& total, const RunContext& context) {
    for (const auto& [cell, size_jy] : peaks) {
      if (size_jy <= level_jy || total.stop != MinorCycleStop::threshold) return;
      window.show(cell);
      MinorCycleSettings settings = window.settings();
      settings.threshold_jy = level_jy;
      settings.max_components -= total.components;
      MinorCycleResult part =
          inner_[cell]->run(window.planes(), settings, context_of(cell, context));
      window.take_back(part.taken);
      total.stop = part.stop;
      total.components += part.components;
      std::ranges::move(part.taken, std::back_inserter(total.taken));
    }
  }

  /// The highest that a component at the edge of its cell can leave outside its window.
  double far_sidelobe(std::span<const CleanPlane> planes) {
    if (far_sidelobe_) return *far_sidelobe_;
    HostImage copy;
    const HostImage& psf = backend_.view(planes.front().psf, copy);
    const ImageGeometry& image = psf.geometry;
    const ImageGeometry window = window_of(grid_, image);
    const auto reach = [](int side, int pixels, int cells) {
      return side == pixels ? pixels : (side - pixels / cells) / 2;
    };
    const int reach_x = reach(window.width, image.width, grid_.columns);
    const int reach_y = reach(window.height, image.height, grid_.rows);
    float highest = 0;
    for (int y = 0; y < image.height; ++y) {
      for (int x = 0; x < image.width; ++x) {
        if (std::abs(x - image.centre_x()) > reach_x || std::abs(y - image.centre_y()) > reach_y)
          highest = std::max(highest, std::abs(psf.at(x, y)));
      }
    }
    return far_sidelobe_.emplace(std::min<double>(highest, share_after_round));
  }

  Backend& backend_;
  PsfGrid grid_;
  std::vector<std::span<const HostImage>> psfs_;
  std::vector<std::unique_ptr<Deconvolver>> inner_;  ///< Each keeps what it knows of its PSFs.
  std::optional<double> far_sidelobe_;
};

}  // namespace

std::unique_ptr<Deconvolver> with_local_psfs(Backend& backend, const DeconvolverMaker& make_inner,
                                             const PsfGrid& grid,
                                             std::vector<std::span<const HostImage>> psfs) {
  if (!grid.is_on()) return make_inner();
  return std::make_unique<LocalPsfClean>(backend, make_inner, grid, std::move(psfs));
}

}  // namespace uvsplat
