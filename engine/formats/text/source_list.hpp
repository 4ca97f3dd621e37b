#pragma once

#include <string>
#include <vector>

#include "engine/core/geometry.hpp"
#include "engine/samples/tangent_offset.hpp"
#include "engine/sky/component_model.hpp"

namespace uvsplat {

struct ListedSource {
  int x = 0;
  int y = 0;
  double fwhm_rad = 0;  ///< Of a round Gaussian; 0 for a point.
  /// Total flux at each of the list's frequencies or, where it has none, Taylor coefficients.
  std::vector<double> flux_jy;
  std::vector<double> apparent_jy;  ///< The same through any beam, which is not listed.
};

struct SourceList {
  ImageGeometry geometry;
  SkyDirection centre;
  double reference_hz = 0;
  std::vector<double> frequencies_hz;
  /// Of each frequency in the fit; empty for equal ones. Give a blank plane zero.
  std::vector<double> weights;
  /// Of the polynomial in ν/ν₀ − 1 that is fitted; fewer where the frequencies cannot fix so many.
  int terms = 1;
  std::vector<ListedSource> sources;
  TangentOffset offset;  ///< Of the image from `centre`.
};

/// A text sky model for DP3 and BBS, with the columns of WSClean's -save-source-list. It is in
/// J2000, whatever the centre's frame.
std::string format_source_list(const SourceList& list);

/// Whether it has such a list's line of columns.
bool is_source_list(std::string_view text);
/// Points and Gaussians; perhaps none. Throws an InputError that names the line.
std::vector<ModelComponent> parse_source_list(std::string_view text, const std::string& origin);

}  // namespace uvsplat
