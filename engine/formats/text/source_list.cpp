#include "engine/formats/text/source_list.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include <fmt/format.h>

#include "engine/core/celestial.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// Weighted least squares through polynomials that are orthonormal over the frequencies. The normal
/// equations would lose every digit in a narrow band.
class PolynomialFit {
 public:
  explicit PolynomialFit(const SourceList& list) : weights_(list.weights) {
    weights_.resize(list.frequencies_hz.size(), 1);
    std::set<double> distinct;
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      if (weights_[i] > 0) distinct.insert(list.frequencies_hz[i]);
    }
    const std::size_t terms = std::min<std::size_t>(std::max(list.terms, 1), distinct.size());
    if (terms == 0) return;
    Polynomial next{std::vector<double>(weights_.size(), 1), std::vector<double>(terms, 0)};
    next.coefficients[0] = 1;
    while (basis_.size() < terms) {
      add_to_basis(next);
      std::ranges::rotate(next.coefficients, next.coefficients.end() - 1);
      for (std::size_t i = 0; i < weights_.size(); ++i)
        next.values[i] *= list.frequencies_hz[i] / list.reference_hz - 1;
    }
  }

  std::vector<double> coefficients(const std::vector<double>& values) const {
    std::vector<double> result(basis_.size());
    for (const Polynomial& known : basis_)
      add_multiple(result, dot(values, known.values), known.coefficients);
    return result;
  }

 private:
  struct Polynomial {
    std::vector<double> values;  ///< At the frequencies.
    std::vector<double> coefficients;
  };

  static void add_multiple(std::vector<double>& sum, double factor,
                           const std::vector<double>& added) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * added[i];
  }

  double dot(const std::vector<double>& a, const std::vector<double>& b) const {
    double sum = 0;
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      if (weights_[i] > 0) sum += weights_[i] * a.at(i) * b[i];
    }
    return sum;
  }

  void add_to_basis(Polynomial& next) {
    for (const Polynomial& known : basis_) {
      const double along = dot(next.values, known.values);
      add_multiple(next.values, -along, known.values);
      add_multiple(next.coefficients, -along, known.coefficients);
    }
    const double norm = std::sqrt(dot(next.values, next.values));
    for (double& value : next.values) value /= norm;
    for (double& coefficient : next.coefficients) coefficient /= norm;
    basis_.push_back(next);
  }

  std::vector<double> weights_;
  std::vector<Polynomial> basis_;
};

/// Rounds before it splits, so that seconds carry into the minutes. `period` is in hours or
/// degrees.
std::string sexagesimal(double seconds, int decimals, char separator, int period) {
  const long long per_second = std::llround(std::pow(10.0, decimals));
  const long long steps = std::llround(seconds * static_cast<double>(per_second));
  const long long whole = steps / per_second;
  return fmt::format("{0:02}{1}{2:02}{1}{3:02}.{4:0{5}}", whole / 3600 % period, separator,
                     whole / 60 % 60, whole % 60, steps % per_second, decimals);
}

/// To a ten-thousandth of a pixel, as far as a double has the digits.
std::string format_position(const SourceList& list, const ListedSource& source,
                            const FrameConversion& to_j2000) {
  const ImageGeometry& geometry = list.geometry;
  const SkyDirection at =
      to_j2000(direction_at(geometry.l(source.x), geometry.m(source.y), list.centre));
  const double wanted = std::ceil(-std::log10(1e-4 * geometry.scale_rad / arcsec_rad));
  const int decimals = static_cast<int>(std::clamp(wanted, 3.0, 10.0));
  return fmt::format("{},{}{}", sexagesimal(at.ra_rad / arcsec_rad / 15, decimals + 1, ':', 24),
                     at.dec_rad < 0 ? "-" : "",
                     sexagesimal(std::abs(at.dec_rad) / arcsec_rad, decimals, '.', 360));
}

}  // namespace

std::string format_source_list(const SourceList& list) {
  std::string text = fmt::format(
      "Format = Name, Type, Ra, Dec, I, SpectralIndex, LogarithmicSI, ReferenceFrequency='{}', "
      "MajorAxis, MinorAxis, Orientation\n",
      list.reference_hz);
  const PolynomialFit fit(list);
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
