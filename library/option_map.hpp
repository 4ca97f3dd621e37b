#pragma once

#include "cli/command.hpp"
#include "uvsplat/image.hpp"

namespace uvsplat {

/// Sets the flags as the command line would, and says what that line is.
cli::Invocation set_flags(std::vector<cli::FlagGroup> groups, const Options& options,
                          const std::vector<std::filesystem::path>& inputs);

/// Tells a caller's Monitor what a run does. That must outlive it.
class MonitorObserver final : public cli::StageLog {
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
