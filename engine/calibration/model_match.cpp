#include "engine/calibration/model_match.hpp"

#include <algorithm>
#include <memory>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

constexpr float weight_without_gain = 0x1p-30F;

/// What a baseline's samples in memory are divided by, and their weights multiplied by.
struct Divisor {
  std::array<Complex, 2> hands{1, 1};
  float weight = 1;

  Divisor() = default;
  Divisor(const GainGrid& grid, const Match& place) {
    const std::span<const GainGrid::Hands> gains = grid.at(place.step, place.window);
    std::array<Complex, 2> own;
    for (int hand = 0; hand < 2; ++hand)
      own[hand] = product(gains[place.antenna1][hand], std::conj(gains[place.antenna2][hand]));
    for (int hand = 0; hand < 2; ++hand) hands[hand] = own[hand] == Complex() ? 1 : own[hand];
    const float power = std::min(std::norm(own[0]), std::norm(own[1]));
    weight = power > 0 ? power : weight_without_gain;
  }
};

/// Calls visit(a match with its place alone, the row, the range of its samples) for each window of
/// each row.
template <class Visitor>
void for_each_window(const SampleChunk& chunk, const GainAxes& axes, Visitor&& visit) {
  const std::vector<GainAxes::WindowRun> runs = axes.runs_of(chunk.frequency_hz);
  const std::vector<int>& antenna_of = axes.antenna_of[chunk.input];
  int step = 0;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    if (row == 0 || chunk.time_s[row] != chunk.time_s[row - 1])
      step = axes.step_at(chunk.time_s[row]);
    if (std::min(chunk.antenna1[row], chunk.antenna2[row]) < 0) continue;
    for (const auto& [window, channels] : runs) {
      visit(Match{step, window, antenna_of[chunk.antenna1[row]], antenna_of[chunk.antenna2[row]]},
            row, channels);
    }
  }
}

std::vector<Match> match_chunk(const MatchedSamples& samples, std::size_t number,
                               const HostValues<float>* residuals, const UvRange& range,
                               const GainAxes& axes) {
  const SampleChunk& chunk = samples.intensity[number];
  const SampleChunk* hands =
      samples.hand_difference ? &(*samples.hand_difference)[number] : nullptr;
  const float* weights = (hands ? hands : &chunk)->weight.data();
  const std::vector<double> scales = chunk.inverse_wavelengths();
  const bool cuts = range != UvRange();
  std::vector<Match> matches;
  for_each_window(chunk, axes, [&](Match match, std::size_t row, IndexRange channels) {
    const double length_m = cuts ? std::hypot(chunk.uvw_m[row].u, chunk.uvw_m[row].v) : 0;
    Complex mean;
    Complex difference;
    float power = 0;
    bool has_data = false;
    for (int channel = channels.begin; channel < channels.end; ++channel) {
      const std::size_t i = row * scales.size() + channel;
      if (chunk.weight[i] == 0) continue;
      has_data = true;
      if (cuts &&
          (length_m * scales[channel] < range.min || length_m * scales[channel] > range.max))
        continue;
      const Complex model = residuals ? chunk.value[i] - residuals->at(chunk, number, i) : 1;
      const Complex weighted = weights[i] * std::conj(model);
      mean += product(chunk.value[i], weighted);
      if (hands) difference += product(hands->value[i], weighted);
      power += weights[i] * std::norm(model);
    }
    if (!has_data) return;
    const Divisor divisor = samples.divided_by ? Divisor(*samples.divided_by, match) : Divisor();
    // Each hand has half of the weight of their mean.
    match.cross = {product(0.5F * (mean + difference), divisor.hands[0]),
                   product(0.5F * (mean - difference), divisor.hands[1])};
    match.power = {power / 2, power / 2};
    matches.push_back(match);
  });
  return matches;
}

void sort_by_window(std::vector<Match>& matches) {
  if (!std::ranges::is_sorted(matches, {}, &Match::window))
    std::ranges::stable_sort(matches, {}, &Match::window);
}

}  // namespace

Matches::Matches(const GainAxes& axes, double max_bytes,
                 std::function<std::shared_ptr<ScratchFile>()> scratch)
    : max_bytes_(max_bytes), scratch_(std::move(scratch)), steps_(axes.times_s.size()) {}

void Matches::Differences::add(Complex cross_a, float power_a, Complex cross_b, float power_b) {
  if (power_a == 0 || power_b == 0 || cross_a == cross_b) return;
  sum += std::norm(cross_a / power_a - cross_b / power_b) / (2.0 / power_a + 2.0 / power_b);
  ++count;
}

void Matches::add(std::span<const Match> matches) {
  const Match* last = nullptr;
  for (const Match& match : matches) {
    const auto& [step, window, antenna1, antenna2, cross, power] = match;
    between_hands_.add(cross[0], power[0], cross[1], power[1]);
    if (last && last->step == step && last->antenna1 == antenna1 && last->antenna2 == antenna2) {
      between_windows_.add(cross[0] + cross[1], power[0] + power[1],
                           last->cross[0] + last->cross[1], last->power[0] + last->power[1]);
    }
    steps_[step].in_memory.push_back(match);
    last = &match;
  }
  held_ += matches.size();
  // A vector may hold twice what it needs.
  if (static_cast<double>(2 * held_ * sizeof(Match)) > max_bytes_) spill();
}

void Matches::spill() {
  if (!file_) file_ = scratch_();
  for (auto& [on_disk, in_memory] : steps_) {
    if (in_memory.empty()) continue;
    sort_by_window(in_memory);
    const std::span bytes = std::as_bytes(std::span(in_memory));
    on_disk.push_back({file_->extend(bytes.size()), in_memory.size()});
    file_->write(on_disk.back().offset, bytes);
    in_memory = std::vector<Match>();
  }
  held_ = 0;
}

void Matches::finish() {
  parallel_blocks(steps_.size(), 64, [&](std::size_t first, std::size_t end) {
    for (; first < end; ++first) sort_by_window(steps_[first].in_memory);
  });
}

void Matches::visit(IndexRange steps, std::optional<int> window,
                    const std::function<void(std::span<const Match>)>& take) const {
  const auto take_wanted = [&](const std::vector<Match>& all) {
    take(window ? std::span<const Match>(std::ranges::equal_range(all, *window, {}, &Match::window))
                : all);
  };
  std::vector<Match> loaded;
  for (const auto& [on_disk, in_memory] : std::span(steps_).subspan(steps.begin, steps.size())) {
    for (const auto [offset, count] : on_disk) {
      loaded.resize(count);
      file_->read(offset, std::as_writable_bytes(std::span(loaded)));
      take_wanted(loaded);
    }
    take_wanted(in_memory);
  }
}

double Matches::max_variance() const {
  constexpr double min_count = 20;
  double variance = INFINITY;
  for (const auto [sum, count] : {between_hands_, between_windows_}) {
    if (count >= min_count) variance = std::min(variance, sum / count);
  }
  return variance;
}

void add_matches(const MatchedSamples& samples, const HostValues<float>* residuals,
                 const UvRange& range, const GainAxes& axes, Matches& matches) {
  const std::size_t together = thread_count();
  for (std::size_t first = 0; first < samples.intensity.size(); first += together) {
    std::vector<std::vector<Match>> found(std::min(together, samples.intensity.size() - first));
    parallel_for(found.size(), [&](std::size_t i) {
      found[i] = match_chunk(samples, first + i, residuals, range, axes);
    });
    for (const std::vector<Match>& own : found) matches.add(own);
  }
}

void divide_anew(SampleSet& intensity, SampleSet& hand_difference, const GainGrid& before,
                 const GainGrid& after, const GainAxes& axes) {
  parallel_for(intensity.size(), [&](std::size_t number) {
    SampleChunk& chunk = intensity[number];
    for_each_window(chunk, axes, [&](const Match& place, std::size_t row, IndexRange channels) {
      const Divisor old(before, place);
      const Divisor fresh(after, place);
      const auto change = [&](int hand) {
        return product(old.hands[hand], std::conj(fresh.hands[hand])) /
               std::norm(fresh.hands[hand]);
      };
      const Complex common = 0.5F * (change(0) + change(1));
      const Complex apart = 0.5F * (change(0) - change(1));
      const float weight = fresh.weight / old.weight;
      Complex* const means = &chunk.value[row * chunk.channels()];
      Complex* const differences = &hand_difference[number].value[row * chunk.channels()];
      float* const weights = &chunk.weight[row * chunk.channels()];
      for (int i = channels.begin; i < channels.end; ++i) {
        const Complex mean = means[i];
        const Complex difference = weights[i] > 0 ? differences[i] : 0;
        means[i] = product(common, mean) + product(apart, difference);
        differences[i] = product(apart, mean) + product(common, difference);
        weights[i] *= weight;
      }
    });
  });
}

}  // namespace uvsplat
