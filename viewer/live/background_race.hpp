#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "jobs/compare/comparison.hpp"
#include "viewer/live/request.hpp"

namespace uvsplat::live {

/// The base case of `uvsplat compare` on open data, on a thread and devices of its own.
class BackgroundRace final : Observer {
 public:
  struct Status {
    bool running = false;
    double fraction = 0;
    std::optional<compare::Comparison> result;
    std::exception_ptr error;
  };

  /// `wake` is called from that thread when the status changes.
  explicit BackgroundRace(std::function<void()> wake) : wake_(std::move(wake)) {}

  /// Takes all the samples of the settings' data, whatever their cuts. No race may be running.
  void start(const ImagingOptions& options, const Settings& settings);
  void cancel() { thread_.request_stop(); }
  Status status();
  /// Whether the status has changed since the last call.
  bool take_change();

 private:
  void progress(std::string_view task, double fraction) override;
  void publish(Status status);

  std::function<void()> wake_;
  std::mutex mutex_;
  Status status_;
  bool changed_ = false;
  std::jthread thread_;
};

}  // namespace uvsplat::live
