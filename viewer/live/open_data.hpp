#pragma once

#include <map>

#include "engine/formats/datasets/describe.hpp"
#include "engine/formats/fits/fits_picture.hpp"
#include "jobs/image/loaded_data.hpp"
#include "viewer/live/request.hpp"

namespace uvsplat::live {

struct Scan;

/// Samples, with the numbers by which --interval and --channel-range know them.
struct NumberedSamples {
  LoadedData data;
  std::vector<std::vector<int>> steps;     ///< [chunk][row]
  std::vector<std::vector<int>> channels;  ///< [chunk][channel]
};

/// About one row in `1 / share`, picked at random but always alike.
NumberedSamples subset_of(const NumberedSamples& all, double share);

/// One field of some data sets as they were read, or else a plain image. It never changes.
struct OpenData {
  DataOptions source;
  bool simulated = false;  ///< The default simulation, whose file is gone.
  std::string name;
  std::optional<FitsImage> picture;  ///< Of a cube, its first plane.
  std::vector<FitsPlane> cube;
  std::shared_ptr<const Scan> scan;   ///< Where the picture is a slice of one.
  std::vector<std::string> warnings;  ///< From reading it.

  NumberedSamples samples;  ///< Of the first product.
  std::vector<SampleSet> other_products;
  std::vector<std::string> product_choices;  ///< Usual values of --pol that these data can give.
  Numbering numbering;
  IndexRange steps;  ///< Those that have rows here.
  IndexRange channels;
  std::map<int, double> step_times_s;
  std::map<int, ChannelEdges> bands;
  std::map<int, std::string> antennas;
  std::vector<FieldSummary> fields;
  double largest_amplitude = 0;
  double bright_amplitude = 0;  ///< All but outliers are below it.

  const Observation& observation() const { return samples.data.observation; }
  std::size_t products() const { return source.selection.products.size(); }
  /// The observation, narrowed to these times and channels.
  Observation observation_within(const Cuts& cuts) const;
  /// As `uvsplat image` would divide them.
  PlaneLayout layout_within(const Cuts& cuts, const PlaneOptions& planes) const;
  /// An antenna's name, or else its number.
  std::string antenna_name(int number) const;
};

/// Reads the inputs, or simulates an observation if there are none. Where the options name no
/// field and the data have several, it takes the first that has samples.
std::shared_ptr<OpenData> open_data(const DataOptions& options, const RunContext& context);

/// What `uvsplat image` would do with these options. It reads the masks and other files they name.
Request first_request(std::shared_ptr<const OpenData> data, const ImagingOptions& options,
                      const RunContext& context);

/// The nearest angle that prints in four digits, so that a copied command is both short and exact.
double typable_angle(double radians);

}  // namespace uvsplat::live
