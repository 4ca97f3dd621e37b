#include "compute/methods/idg/work_estimate.hpp"

#include <algorithm>
#include <cmath>

#include "compute/methods/idg/channels.hpp"

namespace uvsplat::idg {
namespace {

constexpr std::size_t wanted_rows = 256;
/// The uv plane is taken as rings that each hold this many of the rows.
constexpr std::size_t rows_per_ring = 32;

}  // namespace

WorkEstimate::WorkEstimate(const OperatorRequest& request) {
  const SampleSet& samples = *request.samples.front();
  std::size_t rows = 0;
  for (const SampleChunk& chunk : samples) {
    rows += chunk.rows();
    for (const double hz : chunk.frequency_hz)
      lowest_frequency_hz_ = std::min(lowest_frequency_hz_, hz);
  }
  // Uneven steps, so that they cannot fall in with the order of the baselines.
  const double stride = std::max(static_cast<double>(rows) / wanted_rows, 1.0);
  const auto pick = [&](int number) {
    return static_cast<std::size_t>(stride * (number + std::fmod(number * std::numbers::phi, 1)));
  };
  int picked = 0;
  std::size_t first = 0;
  for (const SampleChunk& chunk : samples) {
    const std::size_t end = first + chunk.rows();
    if (pick(picked) < end) {
      const auto joins = joinable_channels(chunk, request.screens.get(), {}, 1e-9);
      for (; pick(picked) < end; ++picked) add_row(chunk, pick(picked) - first, joins);
    }
    first = end;
  }
  if (rows_.empty()) rows_.push_back({.samples = 1, .stretches = 1});
  std::ranges::sort(rows_, {}, &Row::radius);
  if (!request.beams.empty()) runs_per_group_ = 10;
  if (request.screens) runs_per_group_ = 3;
}

void WorkEstimate::add_row(const SampleChunk& chunk, std::size_t row,
                           const std::vector<std::uint8_t>& joins) {
  Row result;
  double band_hz = 0;
  double sum_hz = 0;
  for (std::size_t channel = 0, first = 0; channel < chunk.channels(); ++channel) {
    if (joins[channel] == 0) first = channel;
    if (chunk.weight[row * chunk.channels() + channel] == 0) continue;
    ++result.samples;
    sum_hz += chunk.frequency_hz[channel];
    if (channel == first || result.samples == 1) {
      ++result.stretches;
    } else {
      band_hz += std::abs(chunk.frequency_hz[channel] - chunk.frequency_hz[channel - 1]);
    }
  }
  if (result.samples == 0) return;
  const auto [u, v, w] = chunk.uvw_m[row];
  const double mean_hz = sum_hz / result.samples;
  result.length_uv = static_cast<float>((std::abs(u) + std::abs(v)) * band_hz / light_speed_m_s);
  result.length_w = static_cast<float>(std::abs(w) * band_hz / light_speed_m_s);
  result.radius = static_cast<float>(std::hypot(u, v) * mean_hz / light_speed_m_s);
  result.w = static_cast<float>(std::abs(w) * mean_hz / light_speed_m_s);
  rows_.push_back(result);
}

Work WorkEstimate::operator()(const Plan& plan) const {
  const ImagingPlan& grid = plan.grid;
  const double tiles_per_wavelength = 0.5 * (grid.cells_per_v() - grid.cells_per_u()) / plan.tile;
  double sampled = 0;
  for (const Row& row : rows_) sampled += row.samples;
  Work work{.samples = static_cast<double>(grid.extent.count)};
  const double scale = work.samples / sampled;

  double inner = 0;
  for (std::size_t first = 0; first < rows_.size(); first += rows_per_ring) {
    double runs = 0;
    double w = 0;
    double outer = 0;
    for (std::size_t i = first; i < std::min(first + rows_per_ring, rows_.size()); ++i) {
      const Row& row = rows_[i];
      const double pieces = row.stretches + row.length_uv * tiles_per_wavelength +
                            row.length_w * grid.planes.slabs_per_w;
      const double cuts = std::max(row.samples / plan.longest_run - 0.5 * pieces, 0.0);
      const double own = scale * std::min<double>(pieces + cuts, row.samples);
      runs += own;
      if (own >= scale * row.samples) work.single_runs += own;
      w = std::max<double>(w, row.w - grid.extent.min_w);
      outer = row.radius * tiles_per_wavelength;
    }
    // Fitted to simulated tracks, which reach only some of a ring's layers.
    const double layers = 1 + 0.35 * w * grid.planes.slabs_per_w;
    const double places = 2 + 1.15 * pi * (outer * outer - inner * inner) * layers;
    work.runs += runs;
    work.subgrids += places * runs / (1.6 * places + runs);
    inner = outer;
  }
  work.groups = work.subgrids + work.runs / runs_per_group_;
  return work;
}

}  // namespace uvsplat::idg
