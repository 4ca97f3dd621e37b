#include "engine/formats/datasets/line_free.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/datasets/spectral_stages.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/spectral/channel_grid.hpp"
#include "engine/spectral/continuum_fit.hpp"
#include "engine/spectral/line_finder.hpp"
#include "engine/spectral/regridder.hpp"

namespace uvsplat {
namespace {

constexpr int max_bins_of_window = 256;
constexpr int max_bins_of_input = 2048;
constexpr int min_bins_of_window = 32;

/// Those that are free at all times.
std::vector<double> free_frequencies_hz(const ObservedWindow& window, const LineFree& line_free) {
  std::vector<double> free;
  for (const Channel& channel : window.channels) {
    const double hz = channel.frequency_hz();
    if (line_free.holds(hz, window.doppler.lowest()) &&
        line_free.holds(hz, window.doppler.highest()))
      free.push_back(hz);
  }
  return free;
}

SpectralAxis axis_of(const SpectralPlan& plan) {
  return {plan.line, plan.frame};
}

std::string describe_window(const ObservedWindow& window, const SpectralPlan& plan) {
  return fmt::format("window {}, which has {} from {}", window.channels.front().window,
                     counted(window.channels.size(), "channel"),
                     axis_of(plan).describe({window.band().times(window.doppler.middle())}));
}

/// Where a window's polynomial is least certain among the imaged channels.
void check_reach(const std::vector<ObservedWindow>& windows, const SpectralPlan& plan, int order,
                 const RunContext& context) {
  constexpr double notable_noise = 1.5;
  constexpr double ruinous_noise = 100;
  const auto noise_in = [&](const ObservedWindow& window) {
    ChannelEdges band = window.band();
    if (!plan.grid.empty()) {
      const ChannelEdges cube =
          hull(plan.grid.front(), plan.grid.back()).times(1 / window.doppler.middle());
      if (shared_hz(band, cube) > 0)
        band = {std::max(band.low_hz, cube.low_hz), std::min(band.high_hz, cube.high_hz)};
    }
    return noise_of_fit(free_frequencies_hz(window, plan.line_free), order, band);
  };
  const auto worst = std::ranges::max_element(windows, {}, noise_in);
  if (worst == windows.end() || noise_in(*worst) < notable_noise) return;
  const std::string problem = fmt::format(
      "a continuum of order {} reaches so far beyond the line-free channels of {}, that it adds up "
      "to {:.2g} times a channel's noise; give --line-free ranges on both sides, or lower the "
      "order",
      order, describe_window(*worst, plan), noise_in(*worst));
  if (noise_in(*worst) > ruinous_noise) reject_input(worst->part->input->path(), problem);
  context.warning(problem);
}

/// A sixteenth of the median baseline, from the first rows.
double cell_size_m(BlockSource& source) {
  constexpr std::size_t enough_rows = 500;
  std::vector<double> lengths_m;
  while (lengths_m.size() < enough_rows) {
    const std::optional<VisBlock> block = source.next_block();
    if (!block) break;
    for (const Uvw& uvw : block->uvw_m) lengths_m.push_back(std::hypot(uvw.u, uvw.v));
  }
  source.rewind();
  std::ranges::sort(lengths_m);
  return lengths_m.empty() ? 1 : std::max(lengths_m[lengths_m.size() / 2] / 16, 1e-3);
}

/// Looks for lines in each window of each input by itself, since each has its own continuum.
class LineSurvey {
 public:
  LineSurvey(const std::vector<Part>& parts, const SpectralPlan& plan, double cell_m)
      : plan_(plan), windows_(imaged_windows(parts, plan)), cell_m_(cell_m) {}

  void add(const VisBlock& block) {
    if (std::exchange(input_, block.input) != block.input) finish_input();
    for (const IndexRange places : find_windows(block.channels)) {
      const auto channels = std::span(block.channels).subspan(places.begin, places.size());
      const auto is_same = [&](const ObservedWindow& window) {
        return window.part->number == input_ && std::ranges::equal(window.channels, channels);
      };
      auto open = std::ranges::find_if(open_, [&](const Open& one) { return is_same(one.window); });
      if (open == open_.end()) {
        const auto window = std::ranges::find_if(windows_, is_same);
        if (window == windows_.end()) continue;
        open = open_.insert(open, {*window, {channels, max_bins(*window), cell_m_}});
      }
      open->cube.add(block, places.begin);
    }
  }

  /// In the plan's frame.
  std::vector<ChannelEdges> finish() {
    finish_input();
    return merged(lines_);
  }

 private:
  struct Open {
    ObservedWindow window;
    CoarseCube cube;
  };

  int max_bins(const ObservedWindow& window) const {
    const auto windows = std::ranges::count(windows_, window.part, &ObservedWindow::part);
    return std::clamp(max_bins_of_input / static_cast<int>(windows), min_bins_of_window,
                      max_bins_of_window);
  }

  void finish_input() {
    const int order = plan_.continuum_order.value_or(1);
    for (const auto& [window, cube] : std::exchange(open_, {})) {
      const auto found = find_lines(cube.images(), order);
      if (!found) {
        reject_input(window.part->input->path(),
                     fmt::format("no line-free channels were found in {}, as too few fit a "
                                 "polynomial of order {}; name them with --line-free, or select "
                                 "more channels",
                                 describe_window(window, plan_), order));
      }
      for (const auto [low_hz, high_hz] : *found)
        lines_.push_back({low_hz * window.doppler.lowest(), high_hz * window.doppler.highest()});
    }
  }

  const SpectralPlan& plan_;
  std::vector<ObservedWindow> windows_;
  double cell_m_;
  std::size_t input_ = 0;
  std::vector<Open> open_;
  std::vector<ChannelEdges> lines_;
};

}  // namespace

ChannelEdges ObservedWindow::band() const {
  const std::vector<ChannelRun> runs = find_runs(channels);
  return hull(runs.front().band(), runs.back().band());
}

std::vector<ObservedWindow> imaged_windows(const std::vector<Part>& parts,
                                           const SpectralPlan& plan) {
  constexpr IndexRange all{0, std::numeric_limits<int>::max()};
  std::vector<ObservedWindow> windows;
  for (const Part& part : parts) {
    for (const ReadBand& band : part.plan.bands) {
      if (band.rows.live_rows == 0) continue;
      const DopplerTrack doppler = doppler_of(part, band, plan.frame);
      for (const IndexRange places : find_windows(band.channels)) {
        const auto channels = std::span(band.channels).subspan(places.begin, places.size());
        if (plan.grid.empty() || !Regridder(channels, plan, all, doppler).parts().empty())
          windows.push_back({&part, channels, doppler});
      }
    }
  }
  return windows;
}

LineFree given_line_free(std::span<const SpectralRange> ranges, VelocityScale line,
                         const Numbering& numbering) {
  using enum SpectralRange::Unit;
  LineFree free{.in_frame_of_data = ranges.front().unit == channel};
  const SpectralAxis axis{ranges.front().unit == metres_per_second ? line : VelocityScale()};
  for (const auto& [unit, start, end] : ranges) {
    if (unit != channel) {
      const double one_hz = axis.frequency_hz(start);
      const double other_hz = axis.frequency_hz(end);
      free.bands.push_back({std::min(one_hz, other_hz), std::max(one_hz, other_hz)});
      continue;
    }
    const std::size_t before = free.bands.size();
    for (const auto& [hz, number] : numbering.channel_at_hz) {
      if (number < start || number >= end) continue;
      if (free.bands.size() == before) free.bands.push_back({hz});
      free.bands.back().high_hz = hz;
    }
    if (free.bands.size() > before) continue;
    throw InputError(fmt::format(
        "--line-free {:.0f} {:.0f} holds no selected channel; stay within {} {}, or add a unit "
        "such as km/s",
        start, end, numbering.channels.begin()->first, numbering.channels.rbegin()->first + 1));
  }
  return free;
}

LineFree find_line_free(BlockSource& source, const SpectralPlan& plan, const RunContext& context) {
  const StageTimer timer(context, "read");
  LineSurvey survey(source.parts(), plan, cell_size_m(source));
  while (const std::optional<VisBlock> block = source.next_block()) {
    survey.add(*block);
    context.progress("looking for lines", source.fraction_read());
  }
  const std::vector<ChannelEdges> lines = survey.finish();
  // A velocity that is copied from here to --line-free must mean the same there.
  const std::string& frame = plan.frame.empty() ? source.observation().spectral_frame : plan.frame;
  const SpectralAxis axis{plan.frame.empty() && is_terrestrial(frame) ? VelocityScale() : plan.line,
                          frame};
  context.notice(lines.empty() ? "Found no line, so the continuum is fitted to every channel"
                               : "The continuum is fitted outside the lines found at " +
                                     axis.describe(lines));
  LineFree free{{{0, INFINITY}}};
  for (const ChannelEdges line : lines) {
    free.bands.back().high_hz = line.low_hz;
    free.bands.push_back({line.high_hz, INFINITY});
  }
  return free;
}

void check_line_free(const std::vector<Part>& parts, const SpectralPlan& plan, bool was_given,
                     const RunContext& context) {
  const std::vector<ObservedWindow> windows = imaged_windows(parts, plan);
  const int order = plan.continuum_order.value_or(0);
  const auto is_short = [&](const ObservedWindow& window) {
    return std::ssize(free_frequencies_hz(window, plan.line_free)) <= order;
  };
  const auto window = std::ranges::find_if(windows, is_short);
  if (window == windows.end() && plan.continuum_order) check_reach(windows, plan, order, context);
  if (window == windows.end() || (!plan.continuum_order && !std::ranges::all_of(windows, is_short)))
    return;
  const std::size_t count = free_frequencies_hz(*window, plan.line_free).size();
  reject_input(
      window->part->input->path(),
      fmt::format("{} {} in {}, and a continuum of order {} needs {}; give --line-free "
                  "ranges within that{}",
                  was_given ? "--line-free has" : "the lines leave",
                  count == 0 ? "no line-free channel" : counted(count, "line-free channel"),
                  describe_window(*window, plan), order, order + 1,
                  count > 0            ? ", or lower the order"
                  : windows.size() > 1 ? ", or leave the window out with --spws"
                                       : ""));
}

bool spans_the_band(const std::vector<Part>& parts, const SpectralPlan& plan) {
  constexpr double min_share = 0.4;
  return std::ranges::all_of(imaged_windows(parts, plan), [&](const ObservedWindow& window) {
    const std::vector<double> free = free_frequencies_hz(window, plan.line_free);
    return !free.empty() &&
           std::abs(free.back() - free.front()) > min_share * window.band().width_hz();
  });
}

}  // namespace uvsplat
