#include "engine/calibration/gain_solver.hpp"

#include <algorithm>

#include "engine/calibration/antenna_solver.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

constexpr double solution_tolerance = 1e-6;
constexpr double held_out_tolerance = 1e-3;
constexpr int folds = 5;
/// From so many antennas on, one fold has enough baselines to judge by.
constexpr int many_antennas = 20;
constexpr std::size_t intervals_for_noise = 24;

/// Calls visit(p, q) for each baseline with weight.
template <class Visitor>
void for_each_baseline(const BaselineSums& sums, Visitor&& visit) {
  for (int p = 0; p < sums.antennas(); ++p) {
    for (int q = p + 1; q < sums.antennas(); ++q) {
      if (sums.power(p, q) > 0) visit(p, q);
    }
  }
}

}  // namespace

SolveFigures& SolveFigures::operator+=(const SolveFigures& other) {
  using Self = SolveFigures;
  for (const auto sum :
       {&Self::solved, &Self::without_closure, &Self::too_faint, &Self::log_snr,
        &Self::squared_phase, &Self::squared_log_amplitude, &Self::chi_squared_without_model,
        &Self::chi_squared_before, &Self::chi_squared_after, &Self::data, &Self::unknowns,
        &Self::held_change, &Self::held_change_variance})
    this->*sum += other.*sum;
  for (const auto agreement : {&Self::held_before, &Self::held_after}) {
    (this->*agreement).cross += (other.*agreement).cross;
    (this->*agreement).power += (other.*agreement).power;
  }
  return *this;
}

double SolveFigures::held_out_sigma() const {
  return held_change_variance > 0 ? held_change / std::sqrt(held_change_variance) : 0;
}

double SolveFigures::closure_misfit() const {
  return data > unknowns ? chi_squared_after / (data - unknowns) : INFINITY;
}

double SolveFigures::variance_ratio() const {
  if (unknowns == 0 || chi_squared_after == 0) return 0;
  return (chi_squared_before - chi_squared_after) / unknowns / closure_misfit();
}

double SolveFigures::share_of(double chi_squared) const {
  if (data <= unknowns || chi_squared == 0) return 0;
  return 1 - closure_misfit() / (chi_squared / data);
}

/// Solves one interval of one window after another.
class GainSolver::Worker {
 public:
  using Gain = BaselineSums::Gain;

  Worker(const GainSolver& solver, const Solve& wanted, const SolverSettings& settings)
      : solver_(solver),
        wanted_(wanted),
        settings_(settings),
        antennas_(static_cast<int>(solver.axes_.antennas.size())),
        sums_(wanted.combined.hands ? 1 : 2, BaselineSums(antennas_)),
        kept_(antennas_),
        rest_(antennas_) {}

  void solve(IndexRange steps, std::optional<int> window, int number, GainGrid* change) {
    add_up_matches(steps, window);
    const int windows = static_cast<int>(solver_.axes_.windows.size());
    for (std::size_t own = 0; own < sums_.size(); ++own) {
      const std::vector<Gain> gains = solve_closed(sums_[own]);
      if (settings_.holds_out) hold_out(sums_[own], gains, number);
      for (int step = steps.begin; change && step < steps.end; ++step) {
        for (int i = window.value_or(0); i <= window.value_or(windows - 1); ++i) {
          const std::span<GainGrid::Hands> targets = change->at(step, i);
          for (int p = 0; p < antennas_; ++p)
            std::fill(targets[p].begin() + own, targets[p].end(), Complex(or_fallback(gains[p])));
        }
      }
    }
  }

  SolveFigures figures;

 private:
  int min_partners() const { return wanted_.amplitudes ? 3 : 2; }

  Gain or_fallback(Gain gain) const {
    if (gain != 0.0 || !settings_.keeps_earlier) return gain;
    return wanted_.amplitudes ? std::sqrt(solver_.scale_) : 1;
  }

  void add_up_matches(IndexRange steps, std::optional<int> window) {
    for (BaselineSums& sums : sums_) sums.clear();
    has_data_.assign(antennas_, 0);
    solver_.matches_.visit(steps, window, [&](std::span<const Match> matches) {
      for (const auto& [step, own_window, p, q, cross, power] : matches) {
        const std::span<const GainGrid::Hands> present = solver_.present_.at(step, own_window);
        for (int hand = 0; hand < 2 && p != q; ++hand) {
          const Complex gain = product(present[p][hand], std::conj(present[q][hand]));
          if (gain == Complex()) continue;
          has_data_[p] = has_data_[q] = 1;
          sums_[hand % sums_.size()].add(p, q, product(cross[hand], std::conj(gain)),
                                         power[hand] * std::norm(gain));
        }
      }
    });
  }

  /// Leaves out antennas without closure, and those that are too faint.
  std::vector<Gain> solve_closed(const BaselineSums& sums) {
    kept_ = sums;
    kept_.keep_with_partners(min_partners());
    std::vector<Gain> gains = solve_antennas(kept_, wanted_.amplitudes, solution_tolerance);
    const double noise = std::sqrt(solver_.variance_);
    std::vector<double> snrs(antennas_);
    for (int p = 0; p < antennas_; ++p) snrs[p] = gain_snr(kept_, gains, p);
    int faint = 0;
    for (int p = 0; p < antennas_; ++p) {
      if (gains[p] == 0.0 || snrs[p] > settings_.min_snr * noise) continue;
      kept_.remove(p);
      ++faint;
    }
    if (faint > 0) {
      kept_.keep_with_partners(min_partners());
      gains = solve_antennas(kept_, wanted_.amplitudes, solution_tolerance);
    }
    const auto solved = static_cast<double>(antennas_ - std::ranges::count(gains, 0.0));
    figures.solved += solved;
    figures.too_faint += faint;
    figures.without_closure +=
        static_cast<double>(std::ranges::count(has_data_, 1)) - solved - faint;
    if (solved > 0) figures.unknowns += (wanted_.amplitudes ? 2 : 1) * solved - 1;
    for (int p = 0; p < antennas_; ++p) {
      if (gains[p] == 0.0) continue;
      figures.log_snr += noise > 0 ? std::log(snrs[p] / noise) : 0;
      figures.squared_phase += std::pow(std::arg(gains[p]), 2);
      if (wanted_.amplitudes)
        figures.squared_log_amplitude +=
            std::pow(std::log(std::norm(gains[p]) / solver_.scale_) / 2, 2);
    }
    for_each_baseline(kept_, [&](int p, int q) {
      const auto misfit = [&](Gain gain) {
        return std::norm(kept_.cross(p, q) - gain * kept_.power(p, q)) / kept_.power(p, q);
      };
      figures.chi_squared_without_model += misfit(0);
      figures.chi_squared_before += misfit(wanted_.amplitudes ? solver_.scale_ : 1);
      figures.chi_squared_after += misfit(product(gains[p], std::conj(gains[q])));
      figures.data += 2;
    });
    return gains;
  }

  /// Each fold starts afresh, since the whole solution knows the baselines that it is to predict.
  void hold_out(const BaselineSums& sums, const std::vector<Gain>& whole, int number) {
    const int used_folds = antennas_ - std::ranges::count(has_data_, 0) < many_antennas ? folds : 1;
    // Held-out baselines that close a triangle share their noise.
    const double sharing = used_folds > 1 ? 3 : 1;
    for (int fold = 0; fold < used_folds; ++fold) {
      const auto is_held = [&](int p, int q) { return (p + q + number) % folds == fold; };
      rest_ = kept_;
      for_each_baseline(kept_, [&](int p, int q) {
        if (is_held(p, q)) rest_.remove(p, q);
      });
      const std::vector<Gain> gains = solve_antennas(rest_, wanted_.amplitudes, held_out_tolerance);
      for_each_baseline(sums, [&](int p, int q) {
        if (!is_held(p, q)) return;
        const auto gain_of = [&](int antenna) {
          return or_fallback(whole[antenna] == 0.0 ? 0 : gains[antenna]);
        };
        const Gain gain = product(gain_of(p), std::conj(gain_of(q)));
        const double before = sums.cross(p, q).real();
        const double after = product(sums.cross(p, q), std::conj(gain)).real();
        const double power = sums.power(p, q);
        figures.held_before.cross += before;
        figures.held_before.power += power;
        figures.held_after.cross += after;
        figures.held_after.power += power * std::norm(gain);
        if (gain == 0.0) return;
        // Half the fall of χ². With phases alone, its sign does not depend on the model's scale.
        const double scale = wanted_.amplitudes ? solver_.scale_ : 1;
        const double change =
            after - scale * before - (std::norm(gain) - scale * scale) * power / 2;
        figures.held_change += change;
        figures.held_change_variance += sharing * change * change;
      });
    }
  }

  const GainSolver& solver_;
  const Solve& wanted_;
  const SolverSettings& settings_;
  int antennas_;
  std::vector<BaselineSums> sums_;  ///< For each hand, or for both.
  std::vector<char> has_data_;
  BaselineSums kept_;
  BaselineSums rest_;
};

GainSolver::GainSolver(const Matches& matches, const GainAxes& axes, const GainGrid& present,
                       const RunContext& context)
    : matches_(matches), axes_(axes), present_(present), context_(context) {
  Agreement agreement;
  matches.visit({0, static_cast<int>(axes.times_s.size())}, {}, [&](std::span<const Match> some) {
    for (const auto& [step, window, p, q, cross, power] : some) {
      const std::span<const GainGrid::Hands> gains = present.at(step, window);
      for (int hand = 0; hand < 2; ++hand) {
        const Complex gain = product(gains[p][hand], std::conj(gains[q][hand]));
        agreement.cross += product(cross[hand], std::conj(gain)).real();
        agreement.power += power[hand] * std::norm(gain);
      }
    }
  });
  if (agreement.scale() > 0) scale_ = agreement.scale();
  // What the freest solution leaves is noise too, and the model's faults.
  const std::size_t stride = axes.times_s.size() / intervals_for_noise + 1;
  SolveFigures free = solve_some({.amplitudes = true}, {.min_snr = 0}, stride, nullptr);
  if (free.data <= free.unknowns) free = solve_some({}, {.min_snr = 0}, stride, nullptr);
  variance_ = matches.max_variance();
  if (free.data > free.unknowns) variance_ = std::min(variance_, free.closure_misfit());
  if (std::isinf(variance_)) variance_ = 1;
}

SolveFigures GainSolver::solve_some(const Solve& wanted, const SolverSettings& settings,
                                    std::size_t stride, GainGrid* change) const {
  constexpr std::size_t max_tasks = 64;
  Solve solve = wanted;
  solve.combined.hands |= !matches_.has_two_hands();
  const std::vector<IndexRange> intervals = split_into_intervals(axes_, solve.interval);
  const std::size_t windows = solve.combined.windows ? 1 : axes_.windows.size();
  const std::size_t count = ((intervals.size() - 1) / stride + 1) * windows;
  const std::size_t block = (count - 1) / max_tasks + 1;
  std::vector<SolveFigures> parts((count - 1) / block + 1);
  parallel_blocks(count, block, [&](std::size_t first, std::size_t end) {
    Worker worker(*this, solve, settings);
    for (std::size_t i = first; i < end; ++i) {
      context_.check_stop();
      const std::size_t interval = i / windows * stride;
      worker.solve(intervals[interval],
                   solve.combined.windows ? std::nullopt : std::optional<int>(i % windows),
                   static_cast<int>(interval), change);
    }
    parts[first / block] = worker.figures;
  });
  SolveFigures all;
  for (const SolveFigures& part : parts) all += part;
  return all;
}

Solution GainSolver::solve(const Solve& wanted, const SolverSettings& settings) const {
  const StageTimer timer(context_, "solve");
  Solution solution{GainGrid(axes_, 0)};
  solution.figures = solve_some(wanted, settings, 1, &solution.change);
  return solution;
}

}  // namespace uvsplat
