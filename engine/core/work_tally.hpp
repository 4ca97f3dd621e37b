#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/core/work_counts.hpp"

namespace uvsplat {

struct WorkRecord {
  WorkCounts total;
  /// Work goes to the innermost StageTimer, or else to "other", so these add up to the total.
  std::map<std::string, WorkCounts> stages;
  std::vector<WorkCounts> major_cycles;
};

/// Adds up the whole process's work while it lives. Another thread's work goes to the stage that
/// this thread is in, unless it has a stage of its own.
class WorkTally {
 public:
  WorkTally();
  WorkTally(const WorkTally&) = delete;
  WorkTally& operator=(const WorkTally&) = delete;
  ~WorkTally();

  WorkRecord read() const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

/// Adds to every tally.
void count_work(const WorkCounts& work);

/// The work in its lifetime also counts towards a major cycle, numbered from 0.
class MajorCycleScope {
 public:
  explicit MajorCycleScope(std::size_t cycle);
  MajorCycleScope(const MajorCycleScope&) = delete;
  MajorCycleScope& operator=(const MajorCycleScope&) = delete;
  ~MajorCycleScope();
};

/// This thread's innermost stage; empty outside any.
std::string current_stage();
/// This thread has waited for a device to do what `stage` submitted. The time is moved there.
void note_wait(const std::string& stage, double seconds);

// For StageTimer.
void enter_stage(const void* timer, const std::string& stage);
/// Returns the time that it waited for each other stage.
std::map<std::string, double> leave_stage(const void* timer);

}  // namespace uvsplat
