#pragma once

#include "jobs/options/imaging_flags.hpp"

namespace uvsplat {

/// The whole table of `uvsplat image` and of the libraries' image().
class ImageFlags {
 public:
  ImageFlags() = default;
  /// With the values that print as these options.
  explicit ImageFlags(const ImagingOptions& options) : imaging_(options) {}

  /// They refer to this object, which must outlive them.
  std::vector<FlagGroup> groups();
  ImagingOptions options(const Invocation& invocation) const;

  std::filesystem::path report;
  bool quiet = false;

 private:
  ImagingFlags imaging_;
};

}  // namespace uvsplat
