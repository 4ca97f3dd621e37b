#include "engine/core/work_tally.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "engine/core/host_time.hpp"
#include "engine/core/system.hpp"

namespace uvsplat {

struct WorkTally::State {
  /// Another thread, while it is in a stage of its own.
  struct Lane {
    std::string stage;
    clockid_t clock{};
    double seconds = 0;
  };

  std::thread::id owner = std::this_thread::get_id();
  std::string stage = current_stage();
  std::map<std::thread::id, Lane> lanes;
  std::optional<std::size_t> cycle;
  double host_seconds = host_cpu_seconds();
  WorkRecord record;

  void charge(const std::string& name, const WorkCounts& work) {
    record.total.add(work);
    record.stages[name.empty() ? "other" : name].add(work);
    if (cycle) record.major_cycles[*cycle].add(work);
  }

  /// Shares out the processor time since the last call.
  void settle() {
    for (auto& [id, lane] : lanes) {
      const double spent = std::max(clock_seconds(lane.clock) - lane.seconds, 0.0);
      charge(lane.stage, {.host_seconds = spent});
      lane.seconds += spent;
      host_seconds += spent;
    }
    const double rest = std::max(host_cpu_seconds() - host_seconds, 0.0);
    charge(stage, {.host_seconds = rest});
    host_seconds += rest;
  }

  /// For the calling thread.
  void change_stage(const std::string& name) {
    settle();
    const std::thread::id id = std::this_thread::get_id();
    if (id == owner) {
      stage = name;
    } else if (name.empty()) {
      lanes.erase(id);
    } else {
      const clockid_t clock = thread_clock(own_thread_id());
      lanes[id] = {name, clock, clock_seconds(clock)};
    }
  }

  void change_cycle(std::optional<std::size_t> number) {
    settle();
    cycle = number;
    if (number && *number >= record.major_cycles.size()) record.major_cycles.resize(*number + 1);
  }
};

namespace {

struct OpenStage {
  const void* timer;
  std::string name;
  std::map<std::string, double> waited_for;
};

thread_local std::vector<OpenStage> open_stages;
std::mutex tallies_lock;
std::vector<WorkTally::State*> tallies;

template <class Visitor>
void for_each_tally(Visitor&& visit) {
  const std::scoped_lock lock(tallies_lock);
  for (WorkTally::State* tally : tallies) visit(*tally);
}

}  // namespace

WorkTally::WorkTally() : state_(std::make_unique<State>()) {
  const std::scoped_lock lock(tallies_lock);
  tallies.push_back(state_.get());
}

WorkTally::~WorkTally() {
  const std::scoped_lock lock(tallies_lock);
  std::erase(tallies, state_.get());
}

WorkRecord WorkTally::read() const {
  const std::scoped_lock lock(tallies_lock);
  state_->settle();
  return state_->record;
}

void count_work(const WorkCounts& work) {
  for_each_tally([&](WorkTally::State& tally) {
    tally.charge(open_stages.empty() ? tally.stage : open_stages.back().name, work);
  });
}

MajorCycleScope::MajorCycleScope(std::size_t cycle) {
  for_each_tally([&](WorkTally::State& tally) { tally.change_cycle(cycle); });
}

MajorCycleScope::~MajorCycleScope() {
  for_each_tally([](WorkTally::State& tally) { tally.change_cycle({}); });
}

std::string current_stage() {
  return open_stages.empty() ? std::string() : open_stages.back().name;
}

void note_wait(const std::string& stage, double seconds) {
  if (stage.empty() || open_stages.empty() || stage == open_stages.back().name) return;
  open_stages.back().waited_for[stage] += seconds;
}

void enter_stage(const void* timer, const std::string& stage) {
  open_stages.push_back({timer, stage});
  for_each_tally([&](WorkTally::State& tally) { tally.change_stage(stage); });
}

std::map<std::string, double> leave_stage(const void* timer) {
  const auto open = std::ranges::find(open_stages, timer, &OpenStage::timer);
  if (open == open_stages.end()) return {};
  std::map<std::string, double> waited_for = std::move(open->waited_for);
  open_stages.erase(open);
  for_each_tally([](WorkTally::State& tally) { tally.change_stage(current_stage()); });
  return waited_for;
}

}  // namespace uvsplat
