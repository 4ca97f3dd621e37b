#include "engine/calibration/gain_lookup.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "engine/core/calendar.hpp"
#include "engine/core/phasor.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

/// In radians, for a TEC of 10¹⁶ m⁻² at 1 Hz.
constexpr double tec_phase = -8.44797245e9;
/// Rows may use antennas that their data set does not list.
constexpr std::size_t max_unlisted_antennas = 2048;

/// Over half of the usual step, for uneven ones, and under a whole one, so that a missing time
/// shows.
double reach_of(const std::vector<double>& times_s) {
  constexpr double share_of_step = 0.75;
  if (times_s.size() < 2) return day_s;
  std::vector<double> steps(times_s.size() - 1);
  std::transform(times_s.begin() + 1, times_s.end(), times_s.begin(), steps.begin(), std::minus());
  const auto middle = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, middle);
  return share_of_step * *middle;
}

Complex factor_of(SolutionTable::Kind kind, double value, double hz) {
  using enum SolutionTable::Kind;
  if (kind == amplitude) return std::isfinite(static_cast<float>(value)) ? Complex(value) : 0;
  const double turns =
      kind == clock ? value * hz : value * (kind == tec ? tec_phase / hz : 1) / (2 * pi);
  return std::abs(turns) < 1e12 ? phasor(turns) : 0;
}

bool is_dispersive(SolutionTable::Kind kind) {
  return kind == SolutionTable::Kind::tec || kind == SolutionTable::Kind::clock;
}

std::string first_names(std::span<const std::string> names) {
  return printable(
      fmt::format("{}", fmt::join(names.first(std::min<std::size_t>(names.size(), 3)), ", ")));
}

}  // namespace

std::optional<std::size_t> GainLookup::Table::time_at(double time_s) const {
  const std::vector<double>& times_s = solutions->times_s;
  if (times_s.empty()) return 0;
  const std::size_t place = nearest(times_s, time_s);
  return std::abs(times_s[place] - time_s) <= reach_s ? std::optional(place) : std::nullopt;
}

std::optional<std::size_t> GainLookup::Table::frequency_at(double hz) const {
  constexpr double share_of_step = 0.501;
  const std::vector<double>& axis = solutions->frequencies_hz;
  if (axis.empty()) return 0;
  const std::size_t last = axis.size() - 1;
  // A lone frequency stands for a band, which may be wide.
  const double low = last == 0 ? axis[0] / 3 : axis[0] - share_of_step * (axis[1] - axis[0]);
  const double high =
      last == 0 ? 3 * axis[0] : axis[last] + share_of_step * (axis[last] - axis[last - 1]);
  return hz >= low && hz <= high ? std::optional(nearest(axis, hz)) : std::nullopt;
}

GainLookup::GainLookup(std::shared_ptr<const GainSolutions> solutions,
                       const std::vector<Station>& stations)
    : solutions_(std::move(solutions)) {
  const std::vector<std::string> names =
      solution_names(stations, stations.size() + max_unlisted_antennas);
  std::set<std::string> missing;
  for (const SolutionTable& own : solutions_->tables) {
    Table& table = tables_.emplace_back(Table{&own, {}, reach_of(own.times_s)});
    std::unordered_map<std::string, int> place_of;
    for (int i = 0; i < std::ssize(own.antennas); ++i) place_of.emplace(own.antennas[i], i);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto found = place_of.find(names[i]);
      table.antenna_of.push_back(found == place_of.end() ? -1 : found->second);
      if (found == place_of.end() && i < stations.size() && !stations[i].name.empty())
        missing.insert(printable(names[i]));
    }
    if (std::ranges::max(table.antenna_of) < 0) {
      reject_input(solutions_->origin,
                   fmt::format("{} has the antennas {} and so on, and the data have {}; give the "
                               "solutions of these data",
                               printable(own.name), first_names(own.antennas), first_names(names)));
    }
    hands_ = std::max(hands_, own.hands);
    for (std::size_t i = 0; own.hands == 2 && i < own.values.size(); i += 2)
      hands_differ_ |= std::abs(own.values[i] - own.values[i + 1]) > 0;
  }
  missing_.assign(missing.begin(), missing.end());
}

void GainLookup::check_covers(std::span<const double> times_s,
                              std::span<const double> frequencies_hz) const {
  if (times_s.empty() || frequencies_hz.empty()) return;
  for (const Table& table : tables_) {
    const SolutionTable& own = *table.solutions;
    const auto reject = [&](std::string_view axis, std::string_view unit,
                            const std::vector<double>& has, std::span<const double> needs) {
      reject_input(
          solutions_->origin,
          fmt::format(
              "the {} axis of {} runs from {:.10g} to {:.10g}, and covers none of the data, from "
              "{:.10g} to {:.10g} {}; give the solutions of these data, in that unit",
              axis, printable(own.name), has.front(), has.back(), std::ranges::min(needs),
              std::ranges::max(needs), unit));
    };
    if (std::ranges::none_of(times_s,
                             [&](double time_s) { return table.time_at(time_s).has_value(); }))
      reject("time", "seconds of Modified Julian Date", own.times_s, times_s);
    if (std::ranges::none_of(frequencies_hz,
                             [&](double hz) { return table.frequency_at(hz).has_value(); }))
      reject("freq", "Hz", own.frequencies_hz, frequencies_hz);
  }
}

bool GainLookup::covers_time(double time_s) const {
  return std::ranges::all_of(tables_,
                             [&](const Table& table) { return table.time_at(time_s).has_value(); });
}

bool GainLookup::covers_frequency(double hz) const {
  return std::ranges::all_of(
      tables_, [&](const Table& table) { return table.frequency_at(hz).has_value(); });
}

void GainLookup::find(int antenna, double time_s, std::span<const Channel> channels,
                      std::span<Complex> gains) const {
  std::ranges::fill(gains, 1);
  for (const Table& table : tables_) {
    const SolutionTable& own = *table.solutions;
    const int place =
        antenna >= 0 && antenna < std::ssize(table.antenna_of) ? table.antenna_of[antenna] : -1;
    const std::optional<std::size_t> time = table.time_at(time_s);
    if (place < 0 || !time) return void(std::ranges::fill(gains, 0));
    std::optional<std::size_t> last;
    std::array<Complex, 4> factors{};
    for (std::size_t i = 0; i < channels.size(); ++i) {
      const double hz = channels[i].frequency_hz();
      const std::optional<std::size_t> frequency = table.frequency_at(hz);
      if (std::exchange(last, frequency) != frequency || is_dispersive(own.kind)) {
        for (int hand = 0; hand < hands_; ++hand) {
          factors[hand] =
              frequency
                  ? factor_of(own.kind,
                              own.values[own.index(*time, *frequency, place) + hand % own.hands],
                              hz)
                  : 0;
        }
      }
      for (int hand = 0; hand < hands_; ++hand)
        gains[hands_ * i + hand] = product(gains[hands_ * i + hand], factors[hand]);
    }
  }
}

std::vector<std::array<int, 2>> GainLookup::hands_of(
    const std::vector<std::string>& correlations) const {
  const auto hand_of = [](char letter) {
    return letter == 'L' || letter == 'Y' || letter == 'Q' ? 1 : 0;
  };
  std::vector<std::array<int, 2>> hands;
  for (const std::string& name : correlations) {
    if (name.size() != 2 && hands_differ_) {
      reject_input(solutions_->origin,
                   "it has a gain for each hand, and the data hold Stokes parameters; solve with "
                   "--combine hands");
    }
    hands.push_back(name.size() == 2 ? std::array{hand_of(name[0]), hand_of(name[1])}
                                     : std::array{0, 0});
  }
  return hands;
}

void GainLookup::apply(VisBlock& block, bool divides) const {
  const std::vector<std::array<int, 2>> hands = hands_of(block.correlations);
  struct Factors {
    double time_s = NAN;
    std::vector<Complex> values;
    std::vector<float> weights;  ///< Zero for no solution.
  };
  std::unordered_map<int, Factors> by_antenna;
  const auto factors_of = [&](int antenna, double time_s) -> const Factors& {
    Factors& own = by_antenna[antenna];
    if (std::exchange(own.time_s, time_s) == time_s) return own;
    own.values.resize(2 * block.channels.size());
    own.weights.resize(own.values.size());
    find(antenna, time_s, block.channels, own.values);
    for (std::size_t i = 0; i < own.values.size(); ++i) {
      const float power = std::norm(own.values[i]);
      own.weights[i] = !std::isnormal(power) ? 0 : divides ? power : 1 / power;
      if (divides) own.values[i] = std::conj(own.values[i]) / power;
    }
    return own;
  };
  for (std::size_t row = 0, at = 0; row < block.rows(); ++row) {
    const Factors& first = factors_of(block.antenna1[row], block.time_s[row]);
    const Factors& second = factors_of(block.antenna2[row], block.time_s[row]);
    for (std::size_t channel = 0; channel < 2 * block.channels.size(); channel += 2) {
      for (const auto [p, q] : hands) {
        if (const float weight = first.weights[channel + p] * second.weights[channel + q];
            weight > 0) {
          block.value[at] =
              product(block.value[at],
                      product(first.values[channel + p], std::conj(second.values[channel + q])));
          block.weight[at] *= weight;
        } else if (block.flag[at] == 0 && block.weight[at] > 0) {
          block.flag[at] = flag_without_gain;
        }
        ++at;
      }
    }
  }
}

}  // namespace uvsplat
