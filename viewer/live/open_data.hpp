#pragma once

#include <map>

#include "engine/calibration/gain_solutions.hpp"
#include "engine/formats/datasets/describe.hpp"
#include "engine/formats/fits/fits_picture.hpp"
#include "jobs/image/stored_samples.hpp"
#include "viewer/live/request.hpp"

namespace uvsplat::live {

struct Scan;

/// Some data sets as they were read, or else a plain image. It never changes.
struct OpenData : StoredSamples {
  bool simulated = false;  ///< The default simulation, whose file is gone.
  std::string name;
  std::optional<FitsImage> picture;  ///< Of a cube, its first plane.
  FitsPlanes cube;                   ///< It has no planes unless there are several.
  std::vector<Beam> cube_beams;
  std::shared_ptr<const Scan> scan;   ///< Where the picture is a slice of one.
  std::vector<std::string> warnings;  ///< From reading it.

  std::vector<std::string> product_choices;  ///< Usual values of --pol that these data can give.
  std::map<int, std::string> antennas;
  std::vector<FieldSummary> fields;
  std::vector<BaselineSpan> scans;
  std::shared_ptr<const GainSolutions> gains;  ///< Those that the samples are divided by, if any.
  double largest_amplitude = 0;
  double bright_amplitude = 0;  ///< All but outliers are below it.

  std::size_t products() const { return source.selection.products.size(); }
  /// An antenna's name, or else its number.
  std::string antenna_name(int number) const;
  /// Such as "FD – LA", "FD" or "All antennas".
  std::string baseline_name(int antenna1, int antenna2) const;
  /// Of a plane of the cube.
  std::optional<Beam> beam_of(const FitsPlane& plane) const;
};

/// The default simulation, in a file that lasts as long as this.
class SimulationFile {
 public:
  explicit SimulationFile(const RunContext& context);

  std::filesystem::path path() const { return *folder_ / "demo.uvfits"; }

 private:
  std::shared_ptr<const std::filesystem::path> folder_;
};

/// Reads the inputs, or simulates an observation if there are none. Where the options name no
/// field and the data have several, it takes those whose beams overlap as a mosaic, or else the
/// first that has samples.
std::shared_ptr<OpenData> open_data(const ImagingOptions& options, const RunContext& context);

/// What `uvsplat image` would do with these options. It reads the masks and other files they name.
Request first_request(std::shared_ptr<const OpenData> data, const ImagingOptions& given,
                      const RunContext& context);

/// The nearest angle that prints in four digits, so that a copied command is both short and exact.
double typable_angle(double radians);

}  // namespace uvsplat::live
