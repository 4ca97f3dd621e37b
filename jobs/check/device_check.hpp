#pragma once

#include <functional>
#include <optional>

#include "compute/speeds/speed.hpp"
#include "jobs/check/conformance.hpp"

namespace uvsplat::check {

/// A check stays `running` only if it ends the process.
enum class Status { running, passed, failed, skipped };

std::string_view name_of(Status status);

struct Result {
  std::string check;
  std::string_view gridder;  ///< Empty for a check of what all the Vulkan gridders share.
  Status status = Status::running;
  std::string message;  ///< Why it was skipped, or what stopped it.
  Errors errors;
  std::optional<Speed> speed;  ///< From the race.
  double seconds = 0;
};

struct Report {
  gpu::DeviceInfo device;
  gpu::DeviceOptions options;
  std::string processor;
  int cores = 0;
  std::vector<Result> results;
  bool finished = false;
  bool speeds_kept = false;

  int count(Status status) const;
};

/// Hears of each check as it starts and as it ends. That check is the last of the results.
using Listener = std::function<void(const Report&)>;

/// Checks and times one Vulkan device, and keeps for `auto` the speeds of the gridders that pass. A
/// failure in one check does not stop the others. Throws ResourceError if there is no such device.
Report check_device(const gpu::DeviceOptions& options, const RunContext& context,
                    const Listener& listener);

}  // namespace uvsplat::check
