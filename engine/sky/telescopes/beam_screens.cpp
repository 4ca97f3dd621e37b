#include "engine/sky/telescopes/beam_screens.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "engine/core/celestial.hpp"
#include "engine/core/parallel.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/sky/telescopes/aperture_array.hpp"
#include "engine/sky/telescopes/beam_steps.hpp"

namespace uvsplat {
namespace {

constexpr int screen_parts = 8;

/// Image-domain gridding holds each screen again at the size of a subgrid, which is about 48².
double max_screens(int side) {
  constexpr double max_bytes = 1e9;
  return max_bytes / (std::pow(std::max(side, 48), 2) * screen_parts * sizeof(float));
}

/// Calls visit(time) wherever a chunk's rows come to another.
template <class Visitor>
void for_each_time(const SampleChunk& chunk, Visitor&& visit) {
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    if (row == 0 || chunk.time_s[row] != chunk.time_s[row - 1]) visit(chunk.time_s[row]);
  }
}

/// Only steps that have samples get a screen, and a change of pointing starts another.
ScreenAxis time_axis(const StationBeams& beams, const SampleSet& samples, const BeamSteps& steps) {
  std::map<double, std::set<std::size_t>> kinds;
  for (const SampleChunk& chunk : samples)
    for_each_time(chunk, [&](double time_s) {
      kinds[time_s].insert(beams.kind_of(chunk.input, chunk.pointing));
    });
  ScreenAxis axis;
  const decltype(kinds)::value_type* last = nullptr;
  for (const auto& entry : kinds) {
    if (last &&
        (steps.of_time(entry.first) != steps.of_time(last->first) || entry.second != last->second))
      axis.edges.push_back(entry.first);
    last = &entry;
  }
  axis.count = static_cast<int>(axis.edges.size()) + 1;
  return axis;
}

/// The lowest and the highest channel of each step that has samples.
std::vector<std::array<double, 2>> bands_of(const SampleSet& samples, const BeamSteps& steps,
                                            std::span<const double> band_hz) {
  std::map<std::int64_t, std::set<double>> by_step;
  for (const SampleChunk& chunk : samples) {
    for (const double hz : chunk.frequency_hz) by_step[steps.of_frequency(hz)].insert(hz);
  }
  for (const double hz : band_hz) {
    if (const auto step = by_step.find(steps.of_frequency(hz)); step != by_step.end())
      step->second.insert(hz);
  }
  std::vector<std::array<double, 2>> bands;
  bands.reserve(by_step.size());
  for (const auto& [step, all_hz] : by_step) bands.push_back({*all_hz.begin(), *all_hz.rbegin()});
  return bands;
}

/// Square pixels over the image, with a margin for their interpolation.
ScreenLayout layout_over(const ImageGeometry& geometry, const StationBeams& beams) {
  constexpr double pixels_in_a_fringe = 20;
  constexpr int margin = 2;
  const Observation& observation = beams.observation();
  const double highest_hz = observation.centre_frequency_hz + observation.bandwidth_hz / 2;
  const double field = std::max(geometry.width, geometry.height) * geometry.scale_rad;
  const double fringes = field * beams.aperture_array()->radius_m() * highest_hz / light_speed_m_s;
  const auto intervals =
      static_cast<int>(std::clamp(std::ceil(pixels_in_a_fringe * fringes), 11.0, 123.0));
  ScreenLayout layout{.path = observation.telescope + "'s beam",
                      .direction = observation.phase_centre,
                      .parts = screen_parts};
  layout.width = layout.height = intervals + 1 + 2 * margin;
  layout.step_l = layout.step_m = field / intervals;
  layout.reference_x = layout.reference_y = (layout.width - 1) / 2.0;
  return layout;
}

/// What the screens of one time and frequency show.
struct ScreenSource {
  std::size_t input = 0;
  std::size_t pointing = 0;
  double time_s = 0;
};

/// [time · frequencies + frequency]; nothing where there are no samples.
std::vector<std::optional<ScreenSource>> find_sources(const StationBeams& beams,
                                                      const SampleSet& samples,
                                                      const ScreenLayout& layout,
                                                      const BeamSteps& steps) {
  std::vector<std::optional<ScreenSource>> sources(static_cast<std::size_t>(layout.times.count) *
                                                   layout.frequencies.count);
  for (const SampleChunk& chunk : samples) {
    const Beamformer& former = beams.aperture_array()->beamformer(chunk.pointing);
    std::set<int> bands;
    for (const double hz : chunk.frequency_hz) bands.insert(layout.frequencies.nearest(hz));
    for_each_time(chunk, [&](double time_s) {
      const double start_s = static_cast<double>(steps.of_time(time_s)) * steps.time_s;
      const double middle_s =
          (std::max(start_s, former.first_s) + std::min(start_s + steps.time_s, former.last_s)) / 2;
      for (const int band : bands) {
        auto& source = sources[layout.times.nearest(time_s) * layout.frequencies.count + band];
        if (!source) source = ScreenSource{chunk.input, chunk.pointing, middle_s};
        if (beams.kind_of(source->input, source->pointing) ==
            beams.kind_of(chunk.input, chunk.pointing))
          continue;
        reject_input(former.path,
                     "its stations form other beams than those of another field or input at the "
                     "same time and frequency, and screens hold only one; image them apart");
      }
    });
  }
  return sources;
}

}  // namespace

JonesScreens beam_screens(const StationBeams& beams, const SampleSet& samples,
                          const ImageGeometry& geometry, std::span<const double> band_hz) {
  ScreenLayout layout = layout_over(geometry, beams);
  for (const SampleChunk& chunk : samples)
    layout.antennas = std::max(layout.antennas, static_cast<int>(beams.stations(chunk.input)));
  const BeamSteps steps =
      BeamSteps{beams.options().update_s, beams.options().frequency_step}.widened(
          samples, max_screens(layout.width) / layout.antennas);
  layout.times = time_axis(beams, samples, steps);
  const auto bands = bands_of(samples, steps, band_hz);
  for (std::size_t i = 1; i < bands.size(); ++i) layout.frequencies.edges.push_back(bands[i][0]);
  layout.frequencies.count = static_cast<int>(layout.frequencies.edges.size()) + 1;
  const auto sources = find_sources(beams, samples, layout, steps);

  const std::size_t side = layout.width;
  std::vector<float> values(sources.size() * layout.antennas * screen_parts * side * side);
  parallel_for(sources.size() * side, [&](std::size_t task) {
    const std::size_t step = task / side;
    const std::size_t y = task % side;
    const std::optional<ScreenSource>& source = sources[step];
    if (!source) return;
    std::vector<SkyDirection> directions(side);
    for (std::size_t x = 0; x < side; ++x) {
      directions[x] = direction_at((static_cast<double>(x) - layout.reference_x) * layout.step_l,
                                   (static_cast<double>(y) - layout.reference_y) * layout.step_m,
                                   layout.direction);
    }
    const auto responses = beams.towards(source->input, source->pointing, source->time_s,
                                         bands[step % bands.size()], directions);
    for (std::size_t i = 0; i < responses.size(); ++i) {
      const std::size_t screen = step * layout.antennas + i / side;
      for (std::size_t part = 0; part < screen_parts; ++part) {
        const Complex value = responses[i][part / 2];
        values[((screen * screen_parts + part) * side + y) * side + i % side] =
            part % 2 == 0 ? value.real() : value.imag();
      }
    }
  });
  return {std::move(layout), std::move(values), beams.observation().phase_centre, false};
}

std::string warn_of_coarse_screens(const StationBeams& beams) {
  const ApertureArray& array = *beams.aperture_array();
  std::set<std::pair<double, double>> spans_s;
  std::size_t stations = beams.stations(0);
  for (std::size_t i = 0; i < array.pointings(); ++i) {
    const Beamformer& former = array.beamformer(i);
    spans_s.insert({former.first_s, former.last_s});
    stations = std::max(stations, former.settings.stations.size());
  }
  double times = 0;
  for (const auto& [first_s, last_s] : spans_s)
    times += 1 + (last_s - first_s) / beams.options().update_s;
  const Observation& observation = beams.observation();
  const double bands = 1 + observation.bandwidth_hz / observation.centre_frequency_hz /
                               beams.options().frequency_step;
  const double wanted = times * bands * static_cast<double>(stations);
  if (wanted <= max_screens(0)) return {};
  return fmt::format(
      "these data span up to {:.0f} screens of the beam, and an image holds {:.0f}, so it may take "
      "longer steps than --beam-update and --beam-frequency-step; more --channels-out keep them "
      "short",
      wanted, max_screens(0));
}

}  // namespace uvsplat
