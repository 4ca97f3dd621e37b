#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/run_context.hpp"
#include "engine/core/work_tally.hpp"

namespace uvsplat {

using StageTimes = std::vector<std::pair<std::string, double>>;

/// Adds up the time of each stage, and the work that is done while it lives.
class StageLog : public Observer {
 public:
  const StageTimes& stage_seconds() const { return stages_; }
  double elapsed_seconds() const;
  WorkRecord work() const { return work_->read(); }
  void stage_finished(std::string_view stage, double seconds) final;

 protected:
  using Clock = std::chrono::steady_clock;

 private:
  Clock::time_point start_ = Clock::now();
  StageTimes stages_;
  std::shared_ptr<const WorkTally> work_ = std::make_shared<WorkTally>();
};

}  // namespace uvsplat
