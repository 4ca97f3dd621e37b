#include "jobs/predict/patch_samples.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t chunk_samples = std::size_t{1} << 18;
/// Keeps rounding from carrying a sample onto the grid's edge.
constexpr double just_below_1 = 1 - 1e-14;

bool has_screens(const RowLabel& row, const ScreenLayout& screens) {
  return screens.times.covers(row.time_s) && std::min(row.antenna1, row.antenna2) >= 0 &&
         std::max(row.antenna1, row.antenna2) < screens.antennas;
}

}  // namespace

PatchSamples::PatchSamples(const Target& target, const Patch& patch, TargetBlock& block,
                           const ImageGeometry& geometry, const JonesScreens* within)
    : target_(target), block_(block), geometry_(geometry) {
  for (std::size_t band = 0; band < target.bands.size(); ++band) {
    std::vector<int> channels = patch.channels[band];
    std::erase_if(channels, [&](int channel) {
      const double hz = target.bands[band].setup->channels[channel].frequency_hz();
      return within && !within->layout().frequencies.covers(hz);
    });
    if (channels.empty()) continue;
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < block.uvw_m[band].size(); ++row) {
      const Uvw& uvw = block.uvw_m[band][row];
      const RowLabel& label = block.labels[band][row];
      if (!std::isfinite(uvw.u + uvw.v + uvw.w) || !patch.times.keeps(label.time_s) ||
          (within && !has_screens(label, within->layout()))) {
        continue;
      }
      rows.push_back(row);
      if (rows.size() * channels.size() >= chunk_samples)
        add_rows({band, std::exchange(rows, {}), channels});
    }
    if (!rows.empty()) add_rows({band, std::move(rows), channels});
  }
}

const Part& PatchSamples::field_of(const Origin& origin) const {
  return target_.fields[target_.bands[origin.band].field];
}

SampleChunk PatchSamples::make_chunk(const Origin& origin) const {
  const Part& field = field_of(origin);
  SampleChunk chunk;
  chunk.input = field.number;
  chunk.pointing = target_.first_pointing + target_.bands[origin.band].field;
  for (const int channel : origin.channels)
    chunk.frequency_hz.push_back(
        target_.bands[origin.band].setup->channels[channel].frequency_hz());
  chunk.resize_rows(origin.rows.size());
  for (std::size_t i = 0; i < chunk.rows(); ++i) {
    const Uvw& baseline = block_.uvw_m[origin.band][origin.rows[i]];
    chunk.uvw_m[i] = field.rephasing ? field.rephasing->turned(baseline) : baseline;
    const RowLabel& label = block_.labels[origin.band][origin.rows[i]];
    chunk.time_s[i] = label.time_s;
    chunk.antenna1[i] = label.antenna1;
    chunk.antenna2[i] = label.antenna2;
  }
  std::ranges::fill(chunk.value, Complex());
  std::ranges::fill(chunk.weight, 1.0F);
  return chunk;
}

void PatchSamples::add_rows(Origin origin) {
  SampleChunk chunk = make_chunk(origin);
  const std::vector<double> scales = chunk.inverse_wavelengths();
  const double limit = geometry_.uv_limit();
  std::vector<std::vector<std::size_t>> beyond(chunk.channels());
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const double reach_m = std::max(std::abs(chunk.uvw_m[row].u), std::abs(chunk.uvw_m[row].v));
    for (std::size_t channel = 0; channel < scales.size(); ++channel) {
      if (reach_m * scales[channel] < limit * just_below_1) continue;
      chunk.weight[row * scales.size() + channel] = 0;
      beyond[channel].push_back(origin.rows[row]);
    }
  }
  // A sum over pixels is periodic in u and v, but the period in metres is each channel's own.
  for (std::size_t channel = 0; channel < scales.size(); ++channel) {
    if (beyond[channel].empty()) continue;
    origins_.push_back({origin.band, std::move(beyond[channel]), {origin.channels[channel]}});
    const double limit_m = limit / scales[channel];
    for (Uvw& uvw : samples_.emplace_back(make_chunk(origins_.back())).uvw_m) {
      uvw.u = std::remainder(uvw.u, 2 * limit_m) * just_below_1;
      uvw.v = std::remainder(uvw.v, 2 * limit_m) * just_below_1;
    }
  }
  if (std::ranges::count(chunk.weight, 1.0F) == 0) return;
  samples_.push_back(std::move(chunk));
  origins_.push_back(std::move(origin));
}

void PatchSamples::add(const ModelPlane& plane, const ChunkValues& prediction) {
  parallel_for(samples_.size(), [&](std::size_t i) { add_chunk(plane, i, prediction[i]); });
}

void PatchSamples::add_chunk(const ModelPlane& plane, std::size_t index,
                             const BulkVector<Complex>& values) {
  const SampleChunk& chunk = samples_[index];
  const Origin& origin = origins_[index];
  ModelCells& cells = block_.cells[origin.band];
  std::vector<std::pair<int, Complex>> shares;
  for (int i = 0; i < cells.correlations; ++i) {
    const Complex share = plane.share_in(target_.bands[origin.band].setup->correlations[i]);
    if (share != Complex()) shares.emplace_back(i, share);
  }
  const TargetBand& band = target_.bands[origin.band];
  const bool varies = band.tuning.shares_out(plane);
  std::vector<float> factors(chunk.channels());
  std::optional<double> factors_time_s;
  const auto find_factors = [&](double time_s) {
    for (std::size_t i = 0; i < factors.size(); ++i) {
      const Channel& channel = band.setup->channels[origin.channels[i]];
      factors[i] = static_cast<float>(plane.factor(chunk.frequency_hz[i]) *
                                      (varies ? band.tuning.share(plane, channel, time_s) : 1));
    }
    factors_time_s = time_s;
  };
  const std::vector<double> scales = chunk.inverse_wavelengths();
  const std::optional<Rephasing>& rephasing = field_of(origin).rephasing;

  std::size_t at = 0;
  for (const std::size_t row : origin.rows) {
    const double time_s = block_.labels[origin.band][row].time_s;
    if (!factors_time_s || (varies && time_s != factors_time_s)) find_factors(time_s);
    const double path_m = rephasing ? rephasing->path_m(block_.uvw_m[origin.band][row]) : 0;
    Complex* const cell = &cells.value[row * cells.wanted.size()];
    for (std::size_t channel = 0; channel < scales.size(); ++channel, ++at) {
      if (chunk.weight[at] == 0) continue;
      Complex value = values[at] * factors[channel];
      if (rephasing) value = product(value, phasor(path_m * scales[channel]));
      const int start = (origin.channels[channel] - cells.channels.begin) * cells.correlations;
      for (const auto& [correlation, share] : shares)
        cell[start + correlation] += product(value, share);
    }
  }
}

}  // namespace uvsplat
