#pragma once

#include "jobs/report/stage_log.hpp"
#include "uvsplat/image.hpp"

namespace uvsplat {

/// Tells a caller's Monitor what a run does. That must outlive it.
class MonitorObserver final : public StageLog {
 public:
  explicit MonitorObserver(const Monitor& monitor) : monitor_(monitor) {}

  RunContext context() { return RunContext(*this, monitor_.stop); }
  void notice(std::string_view message) override {
    if (monitor_.notice) monitor_.notice(message);
  }
  void warning(std::string_view message) override {
    if (monitor_.warning) monitor_.warning(message);
  }
  void progress(std::string_view task, double fraction) override {
    if (monitor_.progress) monitor_.progress(task, fraction);
  }

 private:
  const Monitor& monitor_;
};

}  // namespace uvsplat
