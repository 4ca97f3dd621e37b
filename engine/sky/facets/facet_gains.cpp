#include "engine/sky/facets/facet_gains.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "engine/core/calendar.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/gains/h5parm.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

bool is_all_flagged(const SolutionTable& table) {
  return std::ranges::all_of(table.values, [](double value) { return std::isnan(value); });
}

std::vector<std::shared_ptr<const GainSolutions>> nearest_solutions(
    const std::filesystem::path& path, const FacetOptions& options,
    std::span<const SkyDirection> facets, const RunContext& context) {
  const std::vector<DirectedSolutions> directions = read_h5parm_directions(path, options.soltabs);
  if (options.counts_directions && directions.size() != facets.size()) {
    reject_input(path,
                 fmt::format("has {}, and {} has {}; give the facets of these solutions, or add "
                             "--no-solution-directions-check to take the nearest",
                             counted(directions.size(), "direction"), options.regions.string(),
                             counted(facets.size(), "facet")));
  }
  std::vector<std::shared_ptr<const GainSolutions>> chosen;
  for (const SkyDirection& facet : facets) {
    const SkyDirection wanted = in_j2000(facet);
    const auto distance_rad = [&](const DirectedSolutions& own) {
      return separation_rad(own.direction, wanted);
    };
    chosen.push_back(std::ranges::min_element(directions, {}, distance_rad)->solutions);
  }
  std::vector<std::string> unused;
  for (const DirectedSolutions& own : directions) {
    if (std::ranges::count(chosen, own.solutions) == 0) {
      const auto distance_rad = [&](const SkyDirection& facet) {
        return separation_rad(own.direction, in_j2000(facet));
      };
      unused.push_back(
          fmt::format("{}, which is {} from any facet's point", printable(own.name),
                      format_angle(distance_rad(std::ranges::min(facets, {}, distance_rad)))));
    } else if (std::ranges::any_of(own.solutions->tables, is_all_flagged)) {
      context.warning(
          fmt::format("{}: all the solutions towards {} are flagged, so its facet is neither "
                      "imaged nor predicted",
                      path.string(), printable(own.name)));
    }
  }
  if (options.counts_directions && !unused.empty()) {
    context.warning(
        fmt::format("{}: some facets share their solutions, and none takes those of {}; check "
                    "the facets' points",
                    path.string(), fmt::join(unused, ", or of ")));
  }
  return chosen;
}

}  // namespace

FacetGains::FacetGains(const FacetOptions& options, std::span<const SkyDirection> facets,
                       const Instrument& instrument, const RunContext& context)
    : lookups_(instrument.stations.size()) {
  const std::vector<std::filesystem::path>& files = options.solutions;
  std::vector<std::shared_ptr<const GainSolutions>> solutions;
  std::set<std::string> missing;
  for (std::size_t input = 0; input < lookups_.size(); ++input) {
    if (input < files.size()) solutions = nearest_solutions(files[input], options, facets, context);
    // An input without any selected row has no stations.
    if (instrument.stations[input].empty() && lookups_.size() > 1) continue;
    for (const auto& own : solutions) {
      const GainLookup& lookup = *lookups_[input].emplace_back(
          std::make_shared<GainLookup>(own, instrument.stations[input]));
      missing.insert(lookup.missing_antennas().begin(), lookup.missing_antennas().end());
      elements_ =
          std::max(elements_, lookup.hands() == 4 || lookup.hands_differ() ? lookup.hands() : 1);
    }
  }
  if (missing.empty()) return;
  context.warning(fmt::format("the facets have no solutions for {}, whose samples are left out",
                              fmt::join(missing, ", ")));
}

void GainCoverage::Tally::miss(double time_s, double hz) {
  ++missed;
  times_s = {std::min(times_s[0], time_s), std::max(times_s[1], time_s)};
  frequencies_hz = {std::min(frequencies_hz[0], hz), std::max(frequencies_hz[1], hz)};
}

void GainCoverage::add(const FacetGains& gains, const SampleSet& samples) {
  for (const SampleChunk& chunk : samples) {
    const GainLookup& lookup = gains.of(chunk.input, 0);
    Tally& tally = inputs_[chunk.input];
    tally.lookup = &lookup;
    std::vector<char> in_band(chunk.channels());
    std::ranges::transform(chunk.frequency_hz, in_band.begin(),
                           [&](double hz) { return lookup.covers_frequency(hz); });
    double time_s = NAN;
    bool in_time = false;
    for (std::size_t row = 0, at = 0; row < chunk.rows(); ++row) {
      if (std::exchange(time_s, chunk.time_s[row]) != chunk.time_s[row])
        in_time = lookup.covers_time(time_s);
      for (std::size_t channel = 0; channel < in_band.size(); ++channel) {
        if (chunk.weight[at++] == 0) continue;
        if (in_time && in_band[channel] != 0) {
          ++tally.covered;
        } else {
          tally.miss(time_s, chunk.frequency_hz[channel]);
        }
      }
    }
  }
}

void GainCoverage::report(const RunContext& context) const {
  for (const auto& [input, tally] : inputs_) {
    if (tally.missed == 0) continue;
    if (tally.covered == 0) tally.lookup->check_covers(tally.times_s, tally.frequencies_hz);
    context.warning(fmt::format(
        "the facets' solutions do not reach {} of the {} samples of input {}, which are left out; "
        "those lie from {} to {}, and from {} to {}",
        tally.missed, tally.missed + tally.covered, input + 1, iso_time(tally.times_s[0]),
        iso_time(tally.times_s[1]), format_frequency(tally.frequencies_hz[0]),
        format_frequency(tally.frequencies_hz[1])));
  }
}

}  // namespace uvsplat
