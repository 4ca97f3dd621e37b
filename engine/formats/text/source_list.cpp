#include "engine/formats/text/source_list.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include <fmt/format.h>

#include "engine/clean/spectral_fit.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// In ν/ν₀ − 1.
PolynomialFit fit_for(const SourceList& list) {
  const std::valarray<double> hz(list.frequencies_hz.data(), list.frequencies_hz.size());
  std::vector<double> weights = list.weights;
  weights.resize(hz.size(), 1);
  return {hz / list.reference_hz - 1.0, std::move(weights), std::max(list.terms, 1)};
}

/// To a ten-thousandth of a pixel, as far as a double has the digits.
std::string format_position(const SourceList& list, const ListedSource& source,
                            const FrameConversion& to_j2000) {
  const ImageGeometry& geometry = list.geometry;
  const SkyDirection at = to_j2000(direction_at(list.offset.l + geometry.l(source.x),
                                                list.offset.m + geometry.m(source.y), list.centre));
  const double wanted = std::ceil(-std::log10(1e-4 * geometry.scale_rad / arcsec_rad));
  const int decimals = static_cast<int>(std::clamp(wanted, 3.0, 10.0));
  return fmt::format(
      "{},{}{}",
      format_sexagesimal("{:02}:{:02}:{}", at.ra_rad / arcsec_rad / 15, decimals + 1, 24),
      at.dec_rad < 0 ? "-" : "",
      format_sexagesimal("{:02}.{:02}.{}", std::abs(at.dec_rad) / arcsec_rad, decimals));
}

}  // namespace

std::string format_source_list(const SourceList& list) {
  std::string text = fmt::format(
      "Format = Name, Type, Ra, Dec, I, SpectralIndex, LogarithmicSI, ReferenceFrequency='{}', "
      "MajorAxis, MinorAxis, Orientation\n",
      list.reference_hz);
  const PolynomialFit fit = fit_for(list);
  const FrameConversion to_j2000(list.centre, {});
  std::map<double, int> count_of_width;
  for (const ListedSource& source : list.sources) count_of_width[source.fwhm_rad] = 0;
  for (const ListedSource& source : list.sources) {
    std::vector<double> terms =
        list.frequencies_hz.empty() ? source.flux_jy : fit.coefficients(source.flux_jy);
    if (terms.empty()) terms.push_back(0);
    const auto scale = count_of_width.find(source.fwhm_rad);
    const bool point = source.fwhm_rad == 0;
    text += fmt::format(
        "s{}c{},{},{},{:.15g},[{:.15g}],false,{},{}\n",
        std::distance(count_of_width.begin(), scale), scale->second++, point ? "POINT" : "GAUSSIAN",
        format_position(list, source, to_j2000), terms.front(),
        fmt::join(std::span(terms).subspan(1), ","), list.reference_hz,
        point ? ",," : fmt::format("{0:.15g},{0:.15g},0", source.fwhm_rad / arcsec_rad));
  }
  return text;
}

}  // namespace uvsplat
