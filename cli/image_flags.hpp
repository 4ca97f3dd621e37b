#pragma once

#include <optional>

#include "api/imaging_options.hpp"
#include "cli/command.hpp"

namespace uvsplat::cli {

/// The flags that set `options`, which must outlive them.
FlagGroup selection_flags(DataOptions& options);
FlagGroup kernel_flags(KernelRequest& request);

/// The flags that say how to image, for every command that does.
class ImagingFlags {
 public:
  std::vector<FlagGroup> groups();
  /// What the flags, the arguments and the environment ask for.
  ImagingOptions options(const Invocation& invocation) const;

 private:
  FlagGroup image_group();
  FlagGroup clean_group();
  FlagGroup device_group();

  ImagingOptions options_;
  std::optional<double> threshold_jy_;
  std::optional<double> auto_threshold_sigma_;
};

}  // namespace uvsplat::cli
