#pragma once

#include <filesystem>
#include <vector>

#include "api/imaging_options.hpp"
#include "engine/core/run_context.hpp"
#include "engine/io/fits_image.hpp"

namespace uvsplat {

/// The start of the outputs' names where --name gives none.
std::string default_prefix(const std::filesystem::path& input);

/// Throws unless `output` can be written without harming anything that the run reads.
void check_output(const std::filesystem::path& output, const ImagingOptions& options);

/// The same for each, and that no two are one file.
void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   const ImagingOptions& options);

/// The files of one run: NAME-dirty.fits and the like.
class ImageOutputs {
 public:
  /// Checks every file that these options will make.
  explicit ImageOutputs(const ImagingOptions& options);

  const std::vector<std::filesystem::path>& planned() const { return planned_; }
  void set_observation(const Observation& observation) { header_.observation = observation; }
  void set_beam(const Beam& beam) { header_.beam = beam; }
  /// Writes the FITS file of one kind, and its PNG if it is the run's last word.
  void write(std::string_view kind, const HostImage& image, const RunContext& context) const;

 private:
  std::filesystem::path path(std::string_view kind, std::string_view extension) const;

  std::string prefix_;
  std::string_view previewed_;
  ImageHeader header_;
  std::vector<std::filesystem::path> planned_;
};

}  // namespace uvsplat
