#include "engine/sky/simulator/synthesis.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/core/units.hpp"
#include "engine/sky/simulator/direct_sum.hpp"
#include "engine/sky/simulator/gain_errors.hpp"
#include "engine/sky/simulator/noise.hpp"

namespace uvsplat {
namespace {

constexpr double rotation_rad_per_s = 2 * pi * earth_turns_per_day / day_s;

/// Few enough to bound the memory, and to notice a stop soon however large the sky is.
std::uint64_t rows_per_chunk(const Simulation& simulation) {
  constexpr std::uint64_t max_samples = 1 << 18;
  constexpr std::uint64_t max_terms = 1 << 28;
  constexpr std::uint64_t terms_per_start = 16;
  const std::uint64_t channels = simulation.band.channels;
  constexpr std::uint64_t terms_per_screen = 32;
  const std::uint64_t terms =
      (simulation.sky.components.size() + simulation.sky.lines.size() + 1) *
      (channels * (simulation.screens ? terms_per_screen : 1) + terms_per_start);
  const std::uint64_t for_time = std::max<std::uint64_t>(max_terms / terms, 256);
  return std::max<std::uint64_t>(std::min(max_samples / channels, for_time), 32);
}

using Exact = std::complex<double>;

/// The visibilities of Q, U or V; empty where the sky has none.
std::vector<Exact> sum_polarised(const Simulation& simulation, std::span<const Uvw> uvw_m,
                                 double SkyComponent::* stokes_jy) {
  std::vector<SkyComponent> sky;
  for (SkyComponent source : simulation.sky.components) {
    source.flux_jy = source.*stokes_jy;
    if (source.flux_jy != 0) sky.push_back(source);
  }
  return sky.empty() ? std::vector<Exact>() : sum_sky(sky, uvw_m, simulation.band);
}

/// Sets two of each sample's correlations to `mean` ± `factor` · `difference`, with noise. An empty
/// term is zero.
void set_hands(const Simulation& simulation, std::array<int, hand_count> hands,
               std::span<const Exact> mean, std::span<const Exact> difference, Exact factor,
               std::uint64_t first_draw, TrackRows& rows) {
  const std::size_t count = rows.size() * simulation.band.channels * hand_count;
  parallel_blocks(count, 16384, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      Exact value = mean.empty() ? 0 : mean[i / hand_count];
      if (!difference.empty())
        value += product(i % hand_count == 0 ? factor : -factor, difference[i / hand_count]);
      if (simulation.noise_jy > 0)
        value += simulation.noise_jy * normal_pair(simulation.seed, first_draw + i);
      rows.value[i / hand_count * simulation.correlations + hands[i % hand_count]] = Complex(value);
    }
  });
}

void observe(const Simulation& simulation, std::uint64_t first_row, TrackRows& rows) {
  // Far from the draws of the parallel hands, whose noise is the same with any feeds.
  constexpr std::uint64_t cross_draws = std::uint64_t{1} << 63;
  auto [i, q, u, v] =
      simulation.screens
          ? sum_through_screens(simulation, rows)
          : StokesSums{sum_sky(simulation.sky.components, rows.uvw_m, simulation.band),
                       sum_polarised(simulation, rows.uvw_m, &SkyComponent::q_jy),
                       sum_polarised(simulation, rows.uvw_m, &SkyComponent::u_jy),
                       sum_polarised(simulation, rows.uvw_m, &SkyComponent::v_jy)};
  add_bursts(simulation, rows, i);
  add_lines(simulation, rows, i);
  const std::uint64_t first = first_row * simulation.band.channels * hand_count;
  const bool circular = simulation.circular_feeds;
  rows.value.resize(i.size() * simulation.correlations);
  set_hands(simulation, {0, simulation.correlations - 1}, i, circular ? v : q, 1, first, rows);
  if (simulation.correlations == hand_count) return;
  set_hands(simulation, {1, 2}, circular ? q : u, circular ? u : v, {0, 1}, cross_draws + first,
            rows);
}

void reverse_channels(const Simulation& simulation, TrackRows& rows) {
  const std::ptrdiff_t hands = simulation.correlations;
  const std::ptrdiff_t row_size = hands * simulation.band.channels;
  for (auto row = rows.value.begin(); row != rows.value.end(); row += row_size) {
    std::reverse(row, row + row_size);
    for (auto channel = row; channel != row + row_size; channel += hands)
      std::reverse(channel, channel + hands);
  }
}

}  // namespace

double transit_time_s(double ra_rad, const Site& site, double earliest_s) {
  const double turns = (ra_rad - site.longitude_rad - earth_rotation_rad(earliest_s)) / (2 * pi);
  return earliest_s + (turns - std::floor(turns)) * day_s / earth_turns_per_day;
}

std::vector<AntennaView> view_from_antennas(const Simulation& simulation, int step) {
  // The phase centre stands over this longitude.
  const double longitude =
      simulation.array.site.longitude_rad - simulation.since_middle_s(step) * rotation_rad_per_s;
  const double x = std::cos(longitude);
  const double y = std::sin(longitude);
  const double sine = std::sin(simulation.centre.dec_rad);
  const double cosine = std::cos(simulation.centre.dec_rad);
  const Vector3 east{-y, x, 0};
  const Vector3 north{-sine * x, -sine * y, cosine};
  const Vector3 towards{cosine * x, cosine * y, sine};

  const Vector3& origin = simulation.array.antennas.front().position_m;
  std::vector<AntennaView> views;
  views.reserve(simulation.array.antennas.size());
  for (const Antenna& antenna : simulation.array.antennas) {
    const Vector3& position = antenna.position_m;
    const Vector3 offset{position[0] - origin[0], position[1] - origin[1], position[2] - origin[2]};
    views.push_back({{dot(offset, east), dot(offset, north), dot(offset, towards)},
                     dot(zenith_at(position), towards) > 0});
  }
  return views;
}

std::optional<TrackRows> Synthesis::next() {
  const std::uint64_t first_row = row_;
  const std::uint64_t end = std::min(simulation_->rows, row_ + rows_per_chunk(*simulation_));
  if (first_row == end) return {};
  TrackRows rows;
  while (row_ < end) append_row(rows);
  observe(*simulation_, first_row, rows);
  apply_gain_errors(*simulation_, rows);
  if (simulation_->descending) reverse_channels(*simulation_, rows);
  return rows;
}

void Synthesis::append_row(TrackRows& rows) {
  const auto step = static_cast<int>(row_ / simulation_->baselines());
  if (row_ % simulation_->baselines() == 0) {
    views_ = view_from_antennas(*simulation_, step);
    first_ = 0;
    second_ = 1;
  }
  const Uvw& first = views_[first_].position_m;
  const Uvw& second = views_[second_].position_m;
  rows.uvw_m.push_back({first.u - second.u, first.v - second.v, first.w - second.w});
  rows.time_s.push_back(simulation_->time_s(step));
  rows.antenna1.push_back(first_);
  rows.antenna2.push_back(second_);
  rows.flagged.push_back(!views_[first_].above_horizon || !views_[second_].above_horizon);
  ++row_;
  if (++second_ == std::ssize(views_)) second_ = ++first_ + 1;
}

double Synthesis::fraction_done() const {
  return static_cast<double>(row_) / static_cast<double>(simulation_->rows);
}

}  // namespace uvsplat
