#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/core/geometry.hpp"
#include "engine/core/host_image.hpp"
#include "engine/core/numbering.hpp"
#include "engine/core/observation.hpp"
#include "engine/core/polarisation.hpp"
#include "engine/formats/fits/provenance.hpp"

namespace uvsplat {

struct HeaderCard {
  std::string key;
  std::variant<double, std::string> value;  ///< Text is printable ASCII of any length.
  std::string comment;                      ///< Of a number.
};

struct ImageHeader {
  Observation observation;
  std::string unit = "JY/BEAM";
  std::optional<Beam> beam;
  std::vector<std::string> history;  ///< Lines of any length and any bytes.
  bool double_precision = false;
  Product product = Product::i;
  std::optional<int> term;       ///< Of a Taylor series about the centre frequency.
  std::optional<double> weight;  ///< The sum of the imaging weights.
  std::string type = "Intensity";
  bool apparent = false;  ///< It shows the sky times a beam.
  /// Of the channels that it stands for, whether or not they had samples.
  std::optional<ChannelEdges> band;
  std::optional<Provenance> provenance;
  std::vector<HeaderCard> cards;  ///< Any others.
};

/// Writes the pixels, with NaN beyond the horizon. The same arguments give the same bytes, and
/// the file appears whole or not at all. Throws ResourceError.
void write_fits_image(const std::filesystem::path& path, const HostImage& image,
                      const ImageHeader& header);

/// The cards that write_fits_image gives one plane of floats, with its four axes or with two.
std::string plane_header_text(const ImageGeometry& geometry, const ImageHeader& header, int axes);

}  // namespace uvsplat
