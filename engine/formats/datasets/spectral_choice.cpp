#include "engine/formats/datasets/spectral_choice.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/formats/datasets/line_free.hpp"
#include "engine/formats/datasets/numbering.hpp"
#include "engine/formats/datasets/spectral_stages.hpp"
#include "engine/spectral/channel_grid.hpp"
#include "engine/spectral/channel_runs.hpp"
#include "engine/spectral/rest_frequencies.hpp"

namespace uvsplat {
namespace {

/// Of an output channel: a line that moves by less is not regridded.
constexpr double max_drift = 0.1;

/// The selected channels, as one frame sees them.
struct FrameView {
  std::vector<Coverage> runs;
  ChannelEdges factors{INFINITY, 0};  ///< The least and the greatest Doppler factor.

  FrameView(const std::vector<Part>& parts, const std::string& frame) {
    for (const Part& part : parts) {
      for (const ReadBand& band : part.plan.bands) {
        const DopplerTrack doppler = doppler_of(part, band, frame);
        factors = hull(factors, {doppler.lowest(), doppler.highest()});
        for (const ChannelRun& run : find_runs(band.channels))
          runs.push_back({run.band().times(doppler.middle()), run.step_hz * doppler.middle()});
      }
    }
  }

  /// How far a line that stands still in this frame moves through the data's channels.
  double drift_hz() const { return factors.width_hz() * covered_bands(runs).back().high_hz; }
};

class Chooser {
 public:
  Chooser(const BlockSource& source, const LineOptions& lines, CubeNeeds needs,
          const RunContext& context)
      : source_(source),
        parts_(source.parts()),
        lines_(lines),
        needs_(needs),
        context_(context),
        as_observed_(parts_, "") {}

  SpectralChoice choose() {
    plan_.line = {rest_frequency_hz(), lines_.optical};
    plan_.regridding = lines_.regridding;
    plan_.continuum_order = lines_.continuum_order;
    plan_.frame = choose_frame();
    const FrameView view(parts_, plan_.frame);
    plan_.shift = view.factors.middle_hz();
    if (lines_.has_grid()) {
      make_requested_grid(view);
    } else if (view.drift_hz() >= max_drift * plane_width_hz()) {
      plan_.grid = native_grid(view.runs, needs_.channels);
    }
    const auto all = static_cast<int>(plan_.grid.empty() ? source_.numbering().channels.size()
                                                         : plan_.grid.size());
    const int channels = lines_.has_grid() || needs_.channels == 0 ? all : needs_.channels;
    const bool converts = view.factors != ChannelEdges{1, 1};
    if (!converts && lines_ == LineOptions()) return {nullptr, channels, lines_};
    if (!plan_.grid.empty()) limit_reading(view);
    if (!lines_.line_free.empty()) {
      plan_.line_free = given_line_free(lines_.line_free, plan_.line, source_.numbering());
      check_line_free(parts_, plan_, true, context_);
    }
    announce(view, converts);
    return {std::make_shared<SpectralPlan>(plan_), channels, lines_};
  }

 private:
  bool names_velocities() const {
    return lines_.velocities.any() || std::ranges::any_of(lines_.line_free, [](const auto& range) {
             return range.unit == SpectralRange::Unit::metres_per_second;
           });
  }

  double rest_frequency_hz() const {
    if (lines_.rest_hz > 0) return lines_.rest_hz;
    const std::vector<double> stated = rest_frequencies_hz(parts_);
    if (stated.size() == 1) return stated.front();
    if (!names_velocities() && !needs_.velocities && !lines_.optical) return 0;
    std::vector<std::string> choices(stated.size());
    std::ranges::transform(stated, choices.begin(),
                           [](double hz) { return as_typed(format_line_frequency(hz)); });
    if (!stated.empty()) {
      throw UsageError(
          fmt::format("velocities need one rest frequency, and the selected windows "
                      "have several ({}); choose with --rest-frequency or --spws",
                      fmt::join(choices, ", ")));
    }
    const std::vector<ChannelEdges> bands = covered_bands(as_observed_.runs);
    std::string example = as_typed(format_line_frequency(bands.front().middle_hz()));
    for (const ChannelEdges band : bands) {
      if (!line_near(band).empty()) example = line_near(band);
    }
    throw UsageError(
        fmt::format("velocities need a rest frequency, and the data give none; they "
                    "cover {}, so add --rest-frequency {}, say",
                    SpectralAxis().describe(bands), example));
  }

  /// About that of the narrowest plane, before the grid is made.
  double plane_width_hz() const {
    if (lines_.frequencies.width > 0) return lines_.frequencies.width;
    const double finest_hz = std::ranges::min(as_observed_.runs, {}, &Coverage::step_hz).step_hz;
    if (needs_.channels == 0) return finest_hz;
    if (const auto& range = lines_.frequencies.range) {
      return needs_.channels == 1 ? finest_hz
                                  : std::abs((*range)[1] - (*range)[0]) / (needs_.channels - 1);
    }
    double covered_hz = 0;
    for (const ChannelEdges band : covered_bands(as_observed_.runs)) covered_hz += band.width_hz();
    return covered_hz / needs_.channels;
  }

  /// Empty to keep the data's.
  std::string choose_frame() const {
    if (!lines_.frame.empty()) return lines_.frame == frame_of_data ? "" : lines_.frame;
    const std::string first = spectral_frame_of(parts_.front(), parts_.front().plan.bands.front());
    for (const Part& part : parts_) {
      for (const ReadBand& band : part.plan.bands) {
        if (!same_spectral_frame(spectral_frame_of(part, band), first))
          return std::string(lsrk_frame);
      }
    }
    if (!is_terrestrial(first)) return "";
    // A velocity that is given without its frame cannot be meant in one that turns with the Earth.
    const bool stays =
        !names_velocities() && !needs_.fixed_frame &&
        FrameView(parts_, std::string(lsrk_frame)).drift_hz() < max_drift * plane_width_hz();
    return stays ? "" : std::string(lsrk_frame);
  }

  std::string frame_name() const {
    return plan_.frame.empty() ? source_.observation().spectral_frame : plan_.frame;
  }

  SpectralAxis axis() const {
    return {lines_.velocities.any() ? plan_.line : VelocityScale(), frame_name()};
  }

  void make_requested_grid(const FrameView& view) {
    AxisRequest& request = lines_.velocities.any() ? lines_.velocities : lines_.frequencies;
    plan_.grid = requested_grid(axis(), request, needs_.channels, view.runs);
    const ChannelEdges whole = hull(plan_.grid.front(), plan_.grid.back());
    const double width_hz = plan_.grid.front().width_hz();
    const auto is_coarser = [&](const Coverage& run) {
      return shared_hz(run.band, whole) > 0 && 0.9 * run.step_hz > width_hz;
    };
    if (const auto run = std::ranges::find_if(view.runs, is_coarser); run != view.runs.end()) {
      context_.warning(fmt::format(
          "the channels are narrower than the data's, of {}, so neighbours share their noise",
          axis().format(request.width * run->step_hz / width_hz)));
    }
  }

  /// To the channels that are interpolated, or for a continuum to their whole windows.
  void limit_reading(const FrameView& view) {
    const ChannelEdges whole = hull(plan_.grid.front(), plan_.grid.back());
    const double margin_hz = 2 * std::ranges::max(view.runs, {}, &Coverage::step_hz).step_hz;
    const ChannelEdges near{whole.low_hz / view.factors.high_hz - margin_hz,
                            whole.high_hz / view.factors.low_hz + margin_hz};
    plan_.read = near;
    if (!lines_.subtracts_continuum()) return;
    for (const ObservedWindow& window : imaged_windows(parts_, plan_))
      plan_.read = hull(plan_.read, window.band());
  }

  void announce(const FrameView& view, bool converts) const {
    const bool is_stated = std::ranges::all_of(parts_, [](const Part& part) {
      return std::ranges::none_of(part.plan.bands, [&](const ReadBand& band) {
        return part.input->setups().at(band.setup).spectral_frame.empty();
      });
    });
    if (converts && !is_stated) {
      context_.warning(
          "the data name no spectral frame, and are taken as topocentric; if they were converted "
          "already, add --frame data");
    }
    if (converts) {
      context_.notice(fmt::format("Converting the frequencies to {}, which moves them by {} to {}",
                                  plan_.frame,
                                  format_velocity(light_speed_m_s * (1 - view.factors.high_hz)),
                                  format_velocity(light_speed_m_s * (1 - view.factors.low_hz))));
    }
    if (plan_.grid.empty()) return;
    const SpectralAxis own = axis();
    const ChannelEdges first = plan_.grid.front();
    context_.notice(
        fmt::format("Regridding ({}) to {} of {}, over {}", name_of(plan_.regridding),
                    counted(plan_.grid.size(), "channel"),
                    own.format(std::abs(own.value_at(first.high_hz) - own.value_at(first.low_hz))),
                    own.describe(merged(plan_.grid))));
  }

  const BlockSource& source_;
  const std::vector<Part>& parts_;
  LineOptions lines_;
  CubeNeeds needs_;
  const RunContext& context_;
  FrameView as_observed_;
  SpectralPlan plan_;
};

}  // namespace

SpectralChoice choose_spectral_plan(const BlockSource& source, const LineOptions& lines,
                                    CubeNeeds needs, const RunContext& context) {
  return Chooser(source, lines, needs, context).choose();
}

}  // namespace uvsplat
