#include "jobs/search/trigger_files.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/frames.hpp"
#include "engine/formats/fits/fits_image.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/sky/simulator/writers.hpp"
#include "jobs/search/summary_picture.hpp"

namespace uvsplat::search {
namespace {

constexpr int hands = 2;

/// The runs of evenly spaced channels, of which a file holds one.
std::vector<IndexRange> even_runs(const SearchBand& band) {
  const std::vector<double>& hz = band.frequency_hz;
  std::vector<IndexRange> runs{{0, 1}};
  for (int c = 1; c < band.channels(); ++c) {
    const int first = runs.back().begin;
    const double step_hz = hz[first + 1] - hz[first];
    if (std::abs(hz[c] - hz[c - 1] - step_hz) > 1e-4 * step_hz) runs.push_back({c, c});
    ++runs.back().end;
  }
  return runs;
}

/// Antennas that the source does not describe get a name, and no position.
Array array_of(const Instrument& instrument, std::span<const Baseline> baselines) {
  Array array{.name = instrument.telescope};
  if (!instrument.stations.empty()) {
    for (const Station& station : instrument.stations.back()) {
      array.antennas.push_back({station.name, station.position_m, station.diameter_m});
    }
  }
  for (const Baseline& baseline : baselines) {
    while (std::ssize(array.antennas) <= std::max(baseline.antenna1, baseline.antenna2))
      array.antennas.push_back({std::to_string(array.antennas.size())});
  }
  return array;
}

/// Stokes I as two equal parallel hands, which readers turn back into it and its weight.
TrackRows rows_of(const Integration& data, int all_channels, IndexRange channels,
                  const Rephasing& turn) {
  TrackRows rows;
  for (std::size_t b = 0; b < data.baselines.size(); ++b) {
    rows.uvw_m.push_back(turn.turned(data.baselines[b].uvw_m));
    rows.time_s.push_back(data.time_s);
    rows.antenna1.push_back(data.baselines[b].antenna1);
    rows.antenna2.push_back(data.baselines[b].antenna2);
    rows.flagged.push_back(false);
    for (int i = channels.begin * hands; i < channels.end * hands; ++i) {
      rows.value.push_back(data.value[b * all_channels + i / hands]);
      rows.weight.push_back(data.weight[b * all_channels + i / hands] / 4);
    }
  }
  return rows;
}

}  // namespace

std::string trigger_name(const std::string& prefix, int number) {
  return fmt::format("{}-candidate{:04}", prefix, number);
}

TriggerFiles::TriggerFiles(VisibilitySource& source, const SearchBand& band,
                           const SearchOptions& options, const RunContext& context)
    : band_(band),
      options_(options),
      context_(context),
      observation_(source.observation()),
      instrument_(source.instrument()) {}

std::string TriggerFiles::next_name() {
  const auto is_taken = [](const std::string& name) {
    return std::ranges::any_of(std::array{".png", "-image.fits", ".uvfits", "-band0.uvfits"},
                               [&](const char* ending) {
                                 std::error_code ignored;
                                 return std::filesystem::exists(name + ending, ignored);
                               });
  };
  while (is_taken(trigger_name(options_.prefix, ++number_))) {
  }
  return trigger_name(options_.prefix, number_);
}

void TriggerFiles::save(const Candidate& candidate, const Ring& ring, StepRange steps) {
  const std::string name = next_name();
  try {
    write(name, candidate, ring, steps);
  } catch (const ResourceError&) {
    context_.warning(fmt::format("{}* could not be saved, and the search goes on", name));
    if (!failure_) failure_ = std::current_exception();
  }
}

void TriggerFiles::throw_if_any_failed() const {
  if (failure_) std::rethrow_exception(failure_);
}

void TriggerFiles::write(const std::string& name, const Candidate& candidate, const Ring& ring,
                         StepRange steps) const {
  write_text_file(name + ".png", encode_summary_png(candidate, observation_));
  ImageHeader header{.observation = observation_, .history = {options_.command_line}};
  header.observation.phase_centre = candidate.direction;
  header.observation.start_time_s = candidate.mjd * day_s;
  write_fits_image(name + "-image.fits", candidate.cut_out, header);
  const std::vector<IndexRange> runs = even_runs(band_);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    save_visibilities(
        runs.size() == 1 ? name + ".uvfits" : fmt::format("{}-band{}.uvfits", name, i), ring, steps,
        runs[i]);
  }
  context_.notice(fmt::format("Saved {}*", name));
}

void TriggerFiles::save_visibilities(const std::string& path, const Ring& ring, StepRange steps,
                                     IndexRange channels) const {
  const double low_hz = band_.frequency_hz[channels.begin];
  const double high_hz = band_.frequency_hz[channels.end - 1];
  const double step_hz = channels.size() > 1 ? (high_hz - low_hz) / (channels.size() - 1)
                                             : band_.width_hz[channels.begin];
  const SkyDirection& own = observation_.phase_centre;
  const FrameConversion to_j2000(own, {});
  const Rephasing turn(own, own, to_j2000.north_rad(own));
  TrackLayout layout{.origin = "uvsplat search",
                     .array = array_of(instrument_, ring.baselines_near(ring.end() - 1)),
                     .field = observation_.object,
                     .centre = to_j2000(own),
                     .band = {(low_hz + high_hz) / 2, step_hz * channels.size(), channels.size()},
                     .middle_time_s = (ring[steps.begin].time_s + ring[steps.end - 1].time_s) / 2,
                     .interval_s = band_.step_s,
                     .times = steps.size(),
                     .circular_feeds = instrument_.circular_feeds,
                     .correlations = hands};
  for (Step step = steps.begin; step < steps.end; ++step)
    layout.rows += ring[step].baselines.size();
  Step next = steps.begin;
  TrackFile(path, "uvfits", true)
      .write(
          layout,
          [&]() -> std::optional<TrackRows> {
            while (next < steps.end && ring[next].baselines.empty()) ++next;
            if (next == steps.end) return {};
            return rows_of(ring[next++], band_.channels(), channels, turn);
          },
          "give --no-save");
}

}  // namespace uvsplat::search
