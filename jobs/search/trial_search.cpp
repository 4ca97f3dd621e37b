#include "jobs/search/trial_search.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"

namespace uvsplat::search {
namespace {

/// A burst between pixels, or in part of the band, has more sidelobes than its peak suggests.
constexpr double sidelobe_allowance = 2;

}  // namespace

double TrialSearch::pixels() const {
  const int side = grid_.size() / 2 * 2 + 1;
  return static_cast<double>(side) * side;
}

void TrialSearch::place_points(std::span<const Baseline> baselines) {
  points_.emplace(baselines, band_, grid_);
  if (points_->points().empty())
    throw InputError("every baseline is too long for pixels of this size; use a smaller --scale");
  imager_.set_points(points_->points());
  const ImagePeak psf = imager_.find_peaks(1, [&](std::size_t, std::span<Complex> values) {
    std::ranges::fill(values, 0);
    for (int c = 0; c < band_.channels(); ++c) {
      for (const std::uint32_t point : points_->points_in(c)) {
        if (point < values.size()) values[point] += 1;
      }
    }
  })[0];
  const double samples =
      points_->fraction_on_grid() * static_cast<double>(baselines.size()) * band_.channels();
  if (!(std::abs(psf.value / samples - 1) < 0.25)) {
    throw ResourceError(
        fmt::format("images come out wrong on {}; update its driver, or use "
                    "--gridder cpu",
                    imager_.device()));
  }
  sidelobe_power_ = psf.sum_of_squares / (pixels() * psf.value * psf.value);
}

double TrialSearch::weight_of(Step step, const Trial& trial) const {
  const std::vector<int>& delays = trials_.delays(trial.dm_index);
  double weight = 0;
  for (int c = 0; c < band_.channels(); ++c) {
    for (int i = 0; i < trial.width; ++i) {
      if (const Integration* data = ring_.conditioned(step + delays[c] + i))
        weight += data->channel_weight[c];
    }
  }
  return weight * points_->fraction_on_grid();
}

void TrialSearch::dedisperse(Step step, const Trial& trial, std::span<Complex> values) const {
  const std::vector<int>& delays = trials_.delays(trial.dm_index);
  std::ranges::fill(values, 0);
  for (int c = 0; c < band_.channels(); ++c) {
    const auto points = points_->points_in(c);
    for (int i = 0; i < trial.width; ++i) {
      const Integration* data = ring_.conditioned(step + delays[c] + i);
      if (data == nullptr) continue;
      const auto change = data->change_in(c);
      const std::size_t count = std::min(change.size(), points.size());
      for (std::size_t b = 0; b < count; ++b) {
        if (points[b] < values.size()) values[points[b]] += change[b];
      }
    }
  }
}

std::vector<Detection> TrialSearch::search(Step step) {
  const auto baselines = ring_.baselines_near(step);
  if (baselines.empty()) return {};
  if (!points_ || !points_->suit(baselines)) place_points(baselines);

  std::vector<Trial> trials;
  std::vector<double> weights;
  for (const Trial& trial : trials_.at(step)) {
    const double weight = weight_of(step, trial);
    if (weight <= 0) continue;
    trials.push_back(trial);
    weights.push_back(weight);
  }
  const std::vector<ImagePeak> peaks = imager_.find_peaks(
      trials.size(),
      [&](std::size_t i, std::span<Complex> values) { dedisperse(step, trials[i], values); });
  images_ += trials.size();

  std::vector<Detection> detections;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const ImagePeak& peak = peaks[i];
    const auto place =
        points_->on_sky({grid_.cosine_at(peak.l_index), grid_.cosine_at(peak.m_index)});
    if (!place) continue;
    // Interference fills an image, but a burst's own sidelobes are not noise.
    const double variance = std::max<double>(
        weights[i], peak.sum_of_squares / pixels() -
                        sidelobe_allowance * sidelobe_power_ * peak.value * peak.value);
    detections.push_back({.step = static_cast<double>(step) + (trials[i].width - 1) / 2.0,
                          .dm = trials_.dms()[trials[i].dm_index],
                          .width_steps = static_cast<double>(trials[i].width),
                          .l = place->x,
                          .m = place->y,
                          .snr = peak.value / std::sqrt(variance),
                          .noise_excess = std::sqrt(variance / weights[i])});
  }
  return detections;
}

}  // namespace uvsplat::search
