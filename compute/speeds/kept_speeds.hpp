#pragma once

#include <map>
#include <optional>
#include <string>

#include "compute/speeds/speed.hpp"

namespace uvsplat {

/// By gridder, with `cpu` among them. One that does not work on the device is left out.
using Speeds = std::map<std::string, Speed, std::less<>>;

/// The file in the user's cache that keeps one measurement. Each device, driver, processor, number
/// of cores and version of uvsplat has its own. It never expires, so that reruns choose alike.
class KeptSpeeds {
 public:
  KeptSpeeds(const gpu::DeviceInfo& device, const gpu::DeviceOptions& options);

  /// Nothing where the file is missing, damaged or of another format.
  std::optional<Speeds> read() const;
  /// Replaces the file at one instant, and returns whether it could.
  bool write(const Speeds& speeds) const;
  static bool is_writable();

 private:
  std::string header_;
  std::string name_;
};

}  // namespace uvsplat
