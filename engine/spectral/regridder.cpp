#include "engine/spectral/regridder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace uvsplat {
namespace {

/// A channel that is this share of the data's wider than a whole number of them has no more parts.
constexpr double width_slack = 0.02;
constexpr float negligible_share = 1e-6F;

struct Regridded {
  Complex value;
  float weight = 0;
  std::uint8_t flag = 1;
};

/// `a` and `b` are indices of the block, and `share` is that of `b`. The weight is that of one
/// channel with their mean variance.
Regridded interpolated(const VisBlock& block, std::size_t a, std::size_t b, float share) {
  const float of_a = (1 - share) * (1 - share);
  const float of_b = share * share;
  return {(1 - share) * block.value[a] + share * block.value[b],
          (of_a + of_b) / (of_a / block.weight[a] + of_b / block.weight[b]), 0};
}

Regridded weighted_mean(const VisBlock& block, std::size_t start, std::span<const int> places) {
  std::complex<double> sum;
  double weight = 0;
  for (const int place : places) {
    const std::size_t at = start + place * block.correlations.size();
    if (!is_sound(block, at)) continue;
    sum += std::complex<double>(block.value[at]) * double{block.weight[at]};
    weight += block.weight[at];
  }
  return weight > 0 ? Regridded{Complex(sum / weight), static_cast<float>(weight), 0} : Regridded();
}

}  // namespace

Regridder::Regridder(std::span<const Channel> channels, const SpectralPlan& plan, IndexRange wanted,
                     DopplerTrack doppler)
    : runs_(find_runs(channels)), method_(plan.regridding), doppler_(std::move(doppler)) {
  wanted = overlap(wanted, {0, static_cast<int>(plan.grid.size())});
  for (std::size_t run = 0; run < runs_.size(); ++run) {
    for (int number = wanted.begin; number < wanted.end; ++number)
      add_parts(run, plan.grid[number], number);
  }
  taps_.resize(parts_.size());
}

/// Interpolation must skip no channel of the data, and the nearest must not take one twice.
void Regridder::add_parts(std::size_t run, ChannelEdges channel, int number) {
  const ChannelEdges own = runs_[run].band();
  const ChannelEdges reached{own.low_hz * doppler_.lowest(), own.high_hz * doppler_.highest()};
  const double ratio = channel.width_hz() / (runs_[run].step_hz * doppler_.middle());
  const double count =
      std::max(1.0, method_ == Regridding::linear ? std::ceil(ratio - width_slack)
                                                  : std::floor(ratio + width_slack));
  const double width_hz = channel.width_hz() / count;
  const auto part_at = [&](double hz) {
    return std::llround(std::clamp((hz - channel.low_hz) / width_hz, 0.0, count));
  };
  const auto begin = static_cast<int>(parts_.size());
  for (auto part = part_at(reached.low_hz); part < part_at(reached.high_hz); ++part) {
    parts_.push_back({.window = runs_[run].window,
                      .nominal_hz = channel.low_hz + (static_cast<double>(part) + 0.5) * width_hz,
                      .width_hz = width_hz});
    numbers_.push_back(number);
  }
  if (std::ssize(parts_) > begin)
    groups_.push_back({run, {begin, static_cast<int>(parts_.size())}});
}

Regridder::Taps Regridder::taps_at(const ChannelRun& run, double hz, double width_hz) const {
  if (!run.band().holds(hz)) return {};
  const std::vector<double>& all = run.frequencies_hz;
  const auto first_from = [&](double low_hz) {
    return static_cast<int>(std::ranges::lower_bound(all, low_hz) - all.begin());
  };
  const int above = std::min(first_from(hz), static_cast<int>(all.size()) - 1);
  const int below = std::max(above - 1, 0);
  const auto share =
      above == below ? 0 : static_cast<float>((hz - all[below]) / (all[above] - all[below]));
  const int nearest = share < 0.5F ? below : above;
  if (method_ == Regridding::nearest) {
    const int first = first_from(hz - width_hz / 2);
    const int count = first_from(hz + width_hz / 2) - first;
    if (count > 1) return {first, count, nearest};
  } else if (share > negligible_share && share < 1 - negligible_share) {
    return {below, 2, nearest, share};
  }
  return {nearest, 1, nearest};
}

/// Neighbouring parts share the noise of the data's channels. Together they get the inverse
/// variance of their mean, so that a plane's sum of weights gives its noise.
void Regridder::share_weight(std::span<Taps> group) const {
  double parts = 0;
  double squares = 0;
  int place = -2;
  std::array<double, 2> uses{};  // Of the channel at `place`, and of the next.
  for (const Taps& taps : group) {
    if (taps.count == 0) continue;
    for (int step = std::min(taps.first - place, 2); step > 0; --step) {
      squares += uses[0] * uses[0];
      uses = {uses[1], 0};
    }
    place = taps.first;
    uses = {uses[0] + 1 - taps.share, uses[1] + taps.share};
    ++parts;
  }
  squares += uses[0] * uses[0] + uses[1] * uses[1];
  for (Taps& taps : group) taps.weight_factor = parts > 0 ? static_cast<float>(parts / squares) : 0;
}

void Regridder::aim(double factor) {
  factor_ = factor;
  for (const auto& [run, parts] : groups_) {
    for (int i = parts.begin; i < parts.end; ++i)
      taps_[i] = taps_at(runs_[run], parts_[i].nominal_hz / factor, parts_[i].width_hz / factor);
    if (method_ == Regridding::linear)
      share_weight(std::span(taps_).subspan(parts.begin, parts.size()));
  }
}

void Regridder::regrid_row(const VisBlock& from, std::size_t row, VisBlock& to) const {
  const std::size_t correlations = from.correlations.size();
  const std::size_t row_start = row * from.row_size();
  const auto make = [&](const Taps& taps, const int* places, std::size_t start) -> Regridded {
    if (taps.count == 0) return {};
    const auto at = [&](int channel) { return start + places[channel] * correlations; };
    if (taps.share > 0 && is_sound(from, at(taps.first)) && is_sound(from, at(taps.first + 1))) {
      Regridded both = interpolated(from, at(taps.first), at(taps.first + 1), taps.share);
      both.weight *= taps.weight_factor;
      return both;
    }
    if (taps.share == 0 && taps.count > 1) {
      const Regridded mean =
          weighted_mean(from, start, {places + taps.first, static_cast<std::size_t>(taps.count)});
      if (mean.flag == 0) return mean;
    }
    // A value that is not sound keeps the reason why.
    const std::size_t alone = at(taps.nearest);
    return {from.value[alone], from.weight[alone] * std::min(taps.weight_factor, 1.0F),
            from.flag[alone]};
  };
  std::size_t target = row * parts_.size() * correlations;
  for (const auto& [run, parts] : groups_) {
    for (int i = parts.begin; i < parts.end; ++i) {
      for (std::size_t correlation = 0; correlation < correlations; ++correlation, ++target) {
        const Regridded made = make(taps_[i], runs_[run].places.data(), row_start + correlation);
        to.value[target] = made.value;
        to.weight[target] = made.weight;
        to.flag[target] = made.flag;
      }
    }
  }
}

void Regridder::apply(VisBlock& block) {
  VisBlock made{block.input, block.pointing, parts_, block.correlations};
  made.resize(block.rows(), parts_.size());
  for (std::size_t row = 0; row < block.rows(); ++row) {
    if (row == 0 || block.time_s[row] != block.time_s[row - 1]) {
      if (const double factor = doppler_.at(block.time_s[row]); factor != factor_) aim(factor);
    }
    regrid_row(block, row, made);
    copy_row_label(block, row, made, row);
    const auto [u, v, w] = block.uvw_m[row];
    made.uvw_m[row] = {u / factor_, v / factor_, w / factor_};
  }
  block = std::move(made);
}

}  // namespace uvsplat
