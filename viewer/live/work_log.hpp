#pragma once

#include <functional>
#include <utility>

#include "viewer/live/snapshot.hpp"

namespace uvsplat::live {

/// Keeps what one piece of work reports: its messages, and the time of each stage.
class WorkLog final : public Observer {
 public:
  using Progress = std::function<void(std::string_view task, double fraction)>;

  /// `device_clock` gives the device's busy seconds so far.
  WorkLog(Progress progress, std::function<double()> device_clock)
      : progress_(std::move(progress)), device_clock_(std::move(device_clock)) {}

  void notice(std::string_view message) override { notices.emplace_back(message); }
  void warning(std::string_view message) override {
    if (std::ranges::count(warnings, message) == 0) warnings.emplace_back(message);
  }
  void progress(std::string_view task, double fraction) override { progress_(task, fraction); }
  void stage_finished(std::string_view stage, double seconds) override {
    auto known = std::ranges::find(times, stage, &StageTime::stage);
    if (known == times.end()) known = times.insert(known, {std::string(stage)});
    const double before = std::exchange(device_seconds_, device_clock_());
    known->seconds += seconds;
    known->device_seconds += std::max(device_seconds_ - before, 0.0);  // A new device starts at 0.
    // One plan may be timed in several pieces.
    if (!std::exchange(planning_, stage == "plan") && planning_) ++plans;
  }

  std::vector<std::string> notices;
  std::vector<std::string> warnings;
  std::vector<StageTime> times;
  int plans = 0;

 private:
  bool planning_ = false;
  Progress progress_;
  std::function<double()> device_clock_;
  double device_seconds_ = device_clock_();
};

}  // namespace uvsplat::live
