#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/run_context.hpp"

namespace uvsplat {

using StageTimes = std::vector<std::pair<std::string, double>>;

/// Adds up the time of each stage.
class StageLog : public Observer {
 public:
  const StageTimes& stage_seconds() const { return stages_; }
  double elapsed_seconds() const;
  void stage_finished(std::string_view stage, double seconds) final;

 protected:
  using Clock = std::chrono::steady_clock;

 private:
  Clock::time_point start_ = Clock::now();
  StageTimes stages_;
};

}  // namespace uvsplat
