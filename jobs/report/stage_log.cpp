#include "jobs/report/stage_log.hpp"

#include <algorithm>

namespace uvsplat {

double StageLog::elapsed_seconds() const {
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

void StageLog::stage_finished(std::string_view stage, double seconds) {
  const auto known = std::ranges::find(stages_, stage, &StageTimes::value_type::first);
  if (known == stages_.end()) {
    stages_.emplace_back(stage, seconds);
  } else {
    known->second += seconds;
  }
}

}  // namespace uvsplat
