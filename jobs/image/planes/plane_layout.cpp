#include "jobs/image/planes/plane_layout.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include <fmt/core.h>

#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

/// For each part that has any, the places of its members.
using Members = std::map<int, std::vector<std::size_t>>;

std::vector<IndexRange> divide(const std::vector<int>& numbers, int parts, std::string_view option,
                               std::string_view things) {
  const std::size_t count = numbers.size();
  if (std::cmp_greater(parts, count)) {
    throw InputError(
        fmt::format("{} {} asks for more parts than the {} selected {}; ask for at most {}", option,
                    parts, count, things, count));
  }
  std::vector<IndexRange> ranges;
  for (std::size_t part = 0; std::cmp_less(part, parts); ++part)
    ranges.push_back({numbers[count * part / parts], numbers[count * (part + 1) / parts - 1] + 1});
  return ranges;
}

int part_holding(const std::vector<IndexRange>& parts, int number) {
  const auto after =
      std::ranges::upper_bound(parts.begin() + 1, parts.end(), number, {}, &IndexRange::begin);
  return static_cast<int>(after - parts.begin()) - 1;
}

/// A value without a number, such as the time of a dropped row, goes with the first part.
Members sort_into(const std::vector<IndexRange>& parts, const std::vector<double>& values,
                  const std::map<double, int>& numbers) {
  Members members;
  std::vector<std::size_t>* part = nullptr;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i == 0 || values[i] != values[i - 1]) {
      const auto found = numbers.find(values[i]);
      part = &members[part_holding(parts, found == numbers.end() ? 0 : found->second)];
    }
    part->push_back(i);
  }
  return members;
}

}  // namespace

void validate(const PlaneOptions& options, std::size_t products) {
  for (const auto& [name, count] : {std::pair("channels", options.channels_out),
                                    std::pair("intervals", options.intervals_out)}) {
    require(count >= 1 && count <= max_parts_out,
            fmt::format("--{}-out must be from 1 to {}", name, max_parts_out));
  }
  require(!options.join_channels || options.channels_out > 1,
          "--join-channels has one channel to join; add --channels-out 4, say");
  require(!options.join_polarizations || products > 1,
          "--join-polarizations has one product to join; add --pol IQUV, say");
  require(options.spectral_terms >= 0 && options.spectral_terms <= options.channels_out,
          "--fit-spectral-pol takes a number of terms from 1 to that of --channels-out");
  require(options.spectral_terms == 0 || options.join_channels,
          "--fit-spectral-pol fits across joined channels; add --join-channels");
  require(options.nterms >= 1 && options.nterms <= max_taylor_terms,
          fmt::format("--nterms must be from 1 to {}", max_taylor_terms));
  require(options.nterms == 1 || options.channels_out == 1,
          "--nterms describes the whole band; leave out --channels-out, or use --join-channels and "
          "--fit-spectral-pol in its place");
}

void check_terms(int terms, std::size_t channels) {
  if (std::cmp_less_equal(terms, channels)) return;
  throw InputError(
      fmt::format("--nterms {} needs samples at as many frequencies, and there are {}; use fewer "
                  "terms, or select more channels",
                  terms, channels));
}

PlaneLayout::PlaneLayout(const PlaneOptions& options, Numbering numbering, Observation observation)
    : numbering_(std::move(numbering)),
      observation_(std::move(observation)),
      nominal_frequencies_(options.nominal_frequencies) {
  std::vector<int> steps;
  for (int step = numbering_.steps.begin; step < numbering_.steps.end; ++step)
    steps.push_back(step);
  // Rows whose times are not finite have no step, and reading says so.
  if (steps.empty()) steps.push_back(0);
  intervals_ = divide(steps, options.intervals_out, "--intervals-out", "time steps");
  std::vector<int> channels;
  channels.reserve(numbering_.channels.size());
  for (const auto& [number, edges] : numbering_.channels) channels.push_back(number);
  bands_ = divide(channels, options.channels_out, "--channels-out", "channels");
  check_terms(options.nterms, channels.size());

  starts_s_.assign(intervals_.size(), std::numeric_limits<double>::infinity());
  for (const auto& step_at_s : numbering_.step_at_s) {
    for (const auto& [time_s, step] : step_at_s) {
      const auto interval = std::ranges::upper_bound(intervals_, step, {}, &IndexRange::end);
      if (interval == intervals_.end() || step < interval->begin) continue;
      double& start_s = starts_s_[interval - intervals_.begin()];
      start_s = std::min(start_s, time_s);
    }
  }
}

ChannelEdges PlaneLayout::edges_of(int channel) const {
  const IndexRange band =
      channel == mfs_channel ? hull(bands_.front(), bands_.back()) : bands_.at(channel);
  return hull(numbering_.channels.at(band.begin), numbering_.channels.at(band.end - 1));
}

std::vector<ChannelEdges> PlaneLayout::bands() const {
  std::vector<ChannelEdges> all(bands_.size());
  for (int channel = 0; channel < std::ssize(all); ++channel) all[channel] = edges_of(channel);
  return all;
}

int PlaneLayout::channel_at(double hz) const {
  return part_holding(bands_, numbering_.channel_at_hz.at(hz));
}

Observation PlaneLayout::observation_of(int interval, int channel,
                                        const GriddedBand& gridded) const {
  Observation part = observation_;
  // The mean of all channels stands for a continuum, which reaches beyond them.
  if (channel == mfs_channel && !part.regridding.empty()) part.regridding = "none";
  if (intervals_.size() > 1) part.start_time_s = starts_s_.at(interval);
  if (gridded.weight > 0 && !nominal_frequencies_) {
    const auto edges_at = [&](double hz) {
      return numbering_.channels.at(numbering_.channel_at_hz.at(hz));
    };
    part.centre_frequency_hz = gridded.mean_hz;
    part.bandwidth_hz = edges_at(gridded.highest_hz).high_hz - edges_at(gridded.lowest_hz).low_hz;
  } else if (bands_.size() > 1 && channel != mfs_channel) {
    const auto [low_hz, high_hz] = edges_of(channel);
    part.bandwidth_hz = high_hz - low_hz;
    part.centre_frequency_hz = low_hz + part.bandwidth_hz / 2;
  }
  return part;
}

std::size_t PlaneLayout::count_channels(const std::map<double, double>& weight_at_hz) const {
  std::set<int> numbers;
  for (const auto& [hz, weight] : weight_at_hz) numbers.insert(numbering_.channel_at_hz.at(hz));
  return numbers.size();
}

std::vector<PlaneLayout::Piece> PlaneLayout::split(ProductChunks chunks, IndexRange wanted) const {
  std::vector<Piece> pieces;
  if (slices() == 1) {
    pieces.push_back({0, std::move(chunks)});
    return pieces;
  }
  const SampleChunk& first = chunks.front();
  const Members intervals =
      sort_into(intervals_, first.time_s, numbering_.step_at_s.at(first.input));
  const Members bands = sort_into(bands_, first.frequency_hz, numbering_.channel_at_hz);
  for (const auto& [interval, rows] : intervals) {
    for (const auto& [band, channels] : bands) {
      const int slice = interval * static_cast<int>(bands_.size()) + band;
      if (slice < wanted.begin || slice >= wanted.end) continue;
      Piece& piece = pieces.emplace_back(Piece{slice});
      for (const SampleChunk& chunk : chunks)
        piece.chunks.push_back(part_of(chunk, rows, channels));
    }
  }
  return pieces;
}

}  // namespace uvsplat
