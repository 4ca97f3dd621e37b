#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "engine/core/run_context.hpp"
#include "engine/formats/fits/fits_cube_writer.hpp"
#include "engine/formats/text/source_list.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/image/output_names.hpp"
#include "jobs/image/stale_files.hpp"

namespace uvsplat {

/// Where a run's images go.
struct Delivery {
  bool writes_files = true;
  /// Is lent each image too, unless it is empty.
  std::function<void(const PlaneLabel&, const HostImage&, const ImageHeader&)> take;
  /// What the caller will write besides, such as a report. They are checked with the rest.
  std::vector<std::filesystem::path> other_files;
  /// If set, any gains that are solved for are also written under this prefix.
  std::string gains_prefix;
};

/// The files of one run. Until finish(), each FITS file says that the run has not finished.
class ImageOutputs {
 public:
  /// Checks every file that these options will make. They must outlive it.
  explicit ImageOutputs(const ImagingOptions& options, Delivery delivery = {},
                        const RunContext& context = {});

  const OutputNames& names() const { return names_; }
  const std::vector<std::filesystem::path>& planned() const { return planned_; }
  /// Before anything is written: looks at what earlier runs left under this name. The run also
  /// reads `inputs`, beside those that the options name.
  void begin(const std::vector<std::filesystem::path>& inputs = {});
  /// Writes the FITS file if it is wanted, and a PNG if it is the run's last word on a product.
  void write(const PlaneLabel& label, const HostImage& in_janskys, const RunContext& context);
  /// Before the interval's models.
  void write_source_list(int interval, SourceList list);
  /// A model between major cycles.
  void write_checkpoint(const PlaneLabel& label, const HostImage& image) const;
  /// Once all is written. It removes the checkpoints, and the other products of replaced images.
  void finish(const RunContext& context);

 private:
  std::vector<ImageRole> roles_of(PlaneId id) const;
  ImageRole last_role() const {
    return options_.deconvolves() ? ImageRole::image : ImageRole::dirty;
  }
  bool is_in_kelvin(ImageRole role) const;
  bool is_previewed(PlaneId id, ImageRole role) const;
  ImageHeader header_for(const PlaneLabel& label) const;
  Provenance provenance_of(const std::filesystem::path& path, PlaneId id) const;
  void write_fits(const PlaneLabel& label, const HostImage& image);
  void write_preview(const PlaneLabel& label, const HostImage& image) const;

  const ImagingOptions& options_;
  Delivery delivery_;
  OutputNames names_;
  std::vector<std::filesystem::path> planned_;
  std::map<std::filesystem::path, FitsCubeWriter> cubes_;
  std::map<int, std::string> source_lists_;  ///< Their fingerprints, by interval.
  std::vector<HeaderCard> run_cards_;        ///< WSClean's, for every image.
  StaleFiles stale_;
  bool from_zero_ = true;
};

/// Checks the first few planes' files, so that a bad name is refused before the inputs are opened.
void check_first_outputs(ImagingOptions options, const Delivery& delivery);

}  // namespace uvsplat
