#include "viewer/search/search_history.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/core/dispersion.hpp"
#include "engine/core/error.hpp"

namespace uvsplat::viewer {
namespace {

constexpr int kept_steps = 512;
constexpr std::size_t kept_candidates = 500;
constexpr int chart_rows = 256;

std::size_t nearest(const std::vector<double>& ascending, double value) {
  const auto above = std::lower_bound(ascending.begin(), ascending.end() - 1, value);
  const bool below = above != ascending.begin() && value - *(above - 1) < *above - value;
  return above - ascending.begin() - (below ? 1 : 0);
}

/// Calls read(index among `levels`, time) for each cell, since neither those nor the times need be
/// evenly spaced.
template <class Reader>
Chart2d tabulate(const SearchHistory& history, const std::vector<double>& levels, double unit,
                 Reader&& read) {
  const double step_s = history.report.plan.step_s;
  const double margin = levels.size() > 1 ? (levels.back() - levels.front()) /
                                                (2 * static_cast<double>(levels.size() - 1))
                                          : unit;
  const double last_s = history.steps.back()->time_s;
  const auto columns = static_cast<int>(history.steps.size());
  Chart2d chart{columns,
                chart_rows,
                {{last_s - (columns - 0.5) * step_s, (levels.front() - margin) / unit},
                 {last_s + step_s / 2, (levels.back() + margin) / unit}}};
  for (int row = 0; row < chart_rows; ++row) {
    const std::size_t level = nearest(
        levels, unit * (chart.bounds.low.y + chart.bounds.height() * (row + 0.5) / chart_rows));
    for (int column = 0; column < columns; ++column)
      chart.values.push_back(read(level, last_s - (columns - 1 - column) * step_s));
  }
  return chart;
}

const SearchedStep* step_at(const SearchHistory& history, double time_s) {
  const double half_s = history.report.plan.step_s / 2;
  const auto found = std::ranges::lower_bound(history.steps, time_s - half_s, {},
                                              [](const auto& step) { return step->time_s; });
  return found != history.steps.end() && (*found)->time_s <= time_s + half_s ? found->get()
                                                                             : nullptr;
}

}  // namespace

Chart2d SearchHistory::stream() const {
  return tabulate(*this, report.plan.frequency_hz, 1e6, [&](std::size_t channel, double time_s) {
    const SearchedStep* step = step_at(*this, time_s);
    return step != nullptr && !step->channel_power.empty() ? step->channel_power[channel] : 0.0F;
  });
}

Chart2d SearchHistory::dm_time() const {
  const SearchPlan& plan = report.plan;
  const double half_sweep_s = (dispersion_delay_s(1, plan.frequency_hz.front()) -
                               dispersion_delay_s(1, plan.frequency_hz.back())) /
                              2;
  return tabulate(*this, plan.dms, 1, [&](std::size_t trial, double time_s) {
    const SearchedStep* step = step_at(*this, time_s + plan.dms[trial] * half_sweep_s);
    return step != nullptr ? step->snr[trial] : 0.0F;
  });
}

void SearchRecorder::found(const Candidate& candidate) {
  const std::scoped_lock lock(lock_);
  history_.candidates.push_back(std::make_shared<Candidate>(candidate));
  if (history_.candidates.size() > kept_candidates) {
    history_.candidates.pop_front();
    ++history_.dropped_candidates;
  }
  changed_ = true;
}

void SearchRecorder::searched(const SearchedStep& step, const SearchReport& so_far) {
  if (stop_.stop_requested()) throw Interrupted();
  const std::scoped_lock lock(lock_);
  history_.report = so_far;
  history_.steps.push_back(std::make_shared<SearchedStep>(step));
  if (history_.steps.size() > kept_steps) history_.steps.pop_front();
  changed_ = true;
}

void SearchRecorder::record(const SearchRunner& search, std::stop_token stop) {
  stop_ = std::move(stop);
  std::exception_ptr error;
  try {
    search(*this);
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  const std::scoped_lock lock(lock_);
  history_.ended = changed_ = true;
  history_.error = std::move(error);
}

std::optional<SearchHistory> SearchRecorder::take_news() {
  const std::scoped_lock lock(lock_);
  if (!std::exchange(changed_, false)) return {};
  return history_;
}

}  // namespace uvsplat::viewer
