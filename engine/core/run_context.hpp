#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <string_view>

namespace uvsplat {

/// Hears what a run is doing. Calls never overlap, but may come from any thread.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void notice(std::string_view /*message*/) {}
  virtual void warning(std::string_view /*message*/) {}
  virtual void progress(std::string_view /*task*/, double /*fraction*/) {}
  virtual void stage_finished(std::string_view /*stage*/, double /*seconds*/) {}
  /// From here on this rank's warnings are its own, and no longer the same as the leader's.
  virtual void rank_works_apart() {}
};

/// What every long operation takes: whom to tell, and when to stop. The default is silent.
class RunContext {
 public:
  RunContext() = default;
  explicit RunContext(Observer& observer, std::stop_token stop = {});

  /// The same stop, and another observer.
  RunContext observed_by(Observer& observer) const { return RunContext(observer, stop_); }

  /// The same, but its observer hears no notices.
  RunContext without_notices() const;

  void notice(std::string_view message) const;
  void warning(std::string_view message) const;
  /// Also a cancellation point.
  void progress(std::string_view task, double fraction) const;
  void stage_finished(std::string_view stage, double seconds) const;
  void rank_works_apart() const;
  bool stopping() const { return stop_.stop_requested(); }
  /// Throws Interrupted once a stop has been requested.
  void check_stop() const;

 private:
  Observer* observer_ = nullptr;
  std::stop_token stop_;
  bool gives_notices_ = true;
};

/// Reports its own lifetime as time spent in a stage.
class StageTimer {
 public:
  StageTimer(const RunContext& context, std::string stage);
  StageTimer(const StageTimer&) = delete;
  StageTimer& operator=(const StageTimer&) = delete;
  ~StageTimer();

 private:
  const RunContext& context_;
  std::string stage_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace uvsplat
