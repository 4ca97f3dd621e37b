#include "engine/formats/datasets/census.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

namespace uvsplat {
namespace {

class StepFinder {
 public:
  void add(double time_s) {
    if (time_s == previous_s_ || !std::isfinite(time_s)) return;
    previous_s_ = time_s;
    if (seen_.insert(time_s).second) {
      steps_s_.push_back(time_s);
    } else {
      scattered_ = true;
    }
  }

  std::vector<double> finish() {
    if (scattered_) std::ranges::sort(steps_s_);
    return std::move(steps_s_);
  }

 private:
  std::unordered_set<double> seen_;
  std::vector<double> steps_s_;
  double previous_s_ = std::numeric_limits<double>::quiet_NaN();
  bool scattered_ = false;
};

void add_row(RowGroup& group, std::uint64_t row, bool live, double time_s) {
  if (group.rows++ == 0) group.first_row = row;
  group.last_row = row;
  if (std::isfinite(time_s)) {
    group.start_time_s = std::min(group.start_time_s, time_s);
    group.end_time_s = std::max(group.end_time_s, time_s);
  }
  if (!live) return;
  if (group.live_rows++ == 0) group.first_live_row = row;
  group.last_live_row = row;
}

}  // namespace

TimeFilter::TimeFilter(const std::vector<double>& step_times_s, IndexRange steps) {
  const auto at = [&](std::size_t step) {
    return step_times_s.begin() + static_cast<std::ptrdiff_t>(std::min(step, step_times_s.size()));
  };
  std::ranges::sort(kept_s_.emplace(at(steps.begin), at(steps.end)));
}

bool TimeFilter::is_listed(double time_s) const {
  return !std::isnan(time_s) && std::ranges::binary_search(*kept_s_, time_s);
}

std::uint64_t Census::rows_of_field(int field) const {
  std::uint64_t rows = 0;
  for (const auto& [setup, group] : groups.at(field)) rows += group.rows;
  return rows;
}

Census take_census(Dataset& dataset, const TimeFilter& times, const RunContext& context) {
  Census census;
  StepFinder steps;
  RowBlock block;
  RowGroup* group = nullptr;
  std::pair<int, int> group_ids;
  for (std::uint64_t first = 0; first < dataset.rows(); first += block.size()) {
    context.check_stop();
    dataset.read_rows(first, std::min(rows_per_block, dataset.rows() - first), block);
    for (std::size_t i = 0; i < block.size(); ++i) {
      if (!times.keeps(block.time_s[i])) continue;
      steps.add(block.time_s[i]);
      const std::pair ids(block.field[i], block.setup[i]);
      if (group == nullptr || ids != group_ids) group = &census.groups[ids.first][ids.second];
      group_ids = ids;
      add_row(*group, first + i, block.is_live(i), block.time_s[i]);
    }
  }
  census.step_times_s = steps.finish();
  return census;
}

std::map<int, Setup> used_setups(const Dataset& dataset, const Census& census) {
  std::map<int, Setup> setups;
  for (const auto& [field, groups] : census.groups) {
    for (const auto& [id, group] : groups) {
      if (!setups.contains(id)) setups.emplace(id, dataset.setup(id));
    }
  }
  return setups;
}

}  // namespace uvsplat
