#pragma once

#include <array>
#include <filesystem>
#include <map>

#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/hdf5/hdf5.hpp"

namespace uvsplat {

/// A group of a UVH5 file. What it must have and lacks is an InputError.
class Uvh5Group {
 public:
  Uvh5Group(std::filesystem::path path, hdf5::Node node);

  const std::filesystem::path& path() const { return path_; }
  const hdf5::Node& node() const { return node_; }
  [[noreturn]] void reject(std::string_view cause) const;

  bool has(const std::string& name) const { return node_.child(name).has_value(); }
  hdf5::Node child(const std::string& name) const;
  Uvh5Group group(const std::string& name) const { return {path_, child(name)}; }
  /// A dataset of this very shape.
  hdf5::Node array(const std::string& name, const hdf5::Shape& shape) const;
  /// `count` of them, for which one may stand. With 0, as many as there are.
  std::vector<double> numbers(const std::string& name, std::size_t count = 0) const;
  double number(const std::string& name) const { return numbers(name, 1).front(); }
  /// Empty if it is missing.
  std::string text(const std::string& name) const;

 private:
  std::filesystem::path path_;
  hdf5::Node node_;
};

struct GeodeticSite {
  double longitude_rad = 0;
  double latitude_rad = 0;
  double height_m = 0;

  /// Fixed to the Earth, from its centre.
  std::array<double, 3> position_m() const;
};

GeodeticSite read_site(const Uvh5Group& header);
/// By the numbers that rows use.
std::vector<Station> read_stations(const Uvh5Group& header);
Setup read_setup(const Uvh5Group& header);

/// An entry of the phase centre catalogue.
struct PhaseCentre {
  /// The last two are fixed to the Earth, so that the field has no direction yet.
  enum class Kind : std::uint8_t { on_the_sky, driftscan, unprojected } kind = Kind::on_the_sky;
  Field field;
};

/// By id. `first_time_s` is that of the file's first row.
std::map<int, PhaseCentre> read_phase_centres(const Uvh5Group& header, double first_time_s);

/// From a Julian Date.
double uvh5_time_s(double days);

}  // namespace uvsplat
