#pragma once

#include "api/image_job.hpp"
#include "cli/image_flags.hpp"

namespace uvsplat::cli {

/// The flags of `uvsplat image`, and its run.
class ImageRequest {
 public:
  /// They set this request, which must outlive them.
  std::vector<FlagGroup> groups();
  ImagingOptions options(const Invocation& invocation) const;
  void read_from(SourceOpener opener) { opener_ = std::move(opener); }
  /// Writes the report too, if one is wanted.
  ImagingReport make_images(const ImagingOptions& options, const RunContext& context,
                            const StageLog& times, const Delivery& delivery = {},
                            Team& team = alone()) const;
  /// The same, with a summary.
  void run(const ImagingOptions& options, Console& console, Team& team = alone()) const;

 private:
  ImagingFlags imaging_;
  std::filesystem::path report_;
  bool quiet_ = false;
  SourceOpener opener_;
};

}  // namespace uvsplat::cli
