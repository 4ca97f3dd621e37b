#include "engine/formats/fits/fits_axes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "engine/formats/fits/fits_file.hpp"
#include "engine/formats/fits/fits_wcs.hpp"

namespace uvsplat {
namespace {

struct SpectralPixel {
  double hz = 0;
  ChannelEdges band;
};

std::vector<double> pixels_from(double first, std::int64_t count) {
  std::vector<double> pixels(count);
  std::iota(pixels.begin(), pixels.end(), first);
  return pixels;
}

Product product_of(const FitsReader& file, double value) {
  const double code = std::round(value);
  const auto real =
      std::abs(code) <= 8 ? product_of_fits_code(static_cast<int>(code)) : std::nullopt;
  if (!real) {
    reject_input(file.path(), fmt::format("its STOKES axis has the code {:g}; use 1 to 4 for I, Q, "
                                          "U and V, or -1 to -8 for RR to YX",
                                          code));
  }
  const auto imaginary = product_of_fits_code(fits_code(*real), true);
  if (!imaginary && file.text("IMAGPART") == "T") {
    reject_input(file.path(), fmt::format("has IMAGPART = T, but only XY and YX have imaginary "
                                          "parts, not {}; give the model as Stokes parameters",
                                          name_of(*real)));
  }
  if (!imaginary) return *real;
  const std::string name = file.path().filename().string();
  const bool named = name.find(fmt::format("-{}-", name_of(*imaginary))) != std::string::npos;
  return file.text("IMAGPART").value_or(named ? "T" : "F") == "T" ? *imaginary : *real;
}

// Other programs copy cards and tables that they do not know, so the bands that these state are
// believed only where they agree with the axis.

void take_channel_table(FitsReader& file, std::vector<SpectralPixel>& pixels) {
  const auto rows =
      read_rows(file, "CHANNELS", {"FREQ", "FREQLO", "FREQHI"}, std::ssize(pixels) + 1);
  const auto agree = [](const std::vector<double>& row, const SpectralPixel& pixel) {
    constexpr double max_share_of_width = 0.02;
    return std::abs(row[0] - pixel.hz) <= max_share_of_width * (row[2] - row[1]);
  };
  if (!std::ranges::equal(rows, pixels, agree)) return;
  for (std::size_t i = 0; i < rows.size(); ++i) pixels[i].band = {rows[i][1], rows[i][2]};
}

void take_band_cards(const FitsReader& file, SpectralPixel& pixel) {
  const ChannelEdges band{file.number("FREQLO").value_or(1), file.number("FREQHI").value_or(0)};
  if (band.low_hz <= pixel.hz && pixel.hz <= band.high_hz) pixel.band = band;
}

/// One more than there are pixels. Several pixels meet halfway, since a table has no steps.
std::vector<double> edges_hz(const FitsWcs& wcs, int axis, double first_pixel,
                             const std::vector<double>& centres) {
  if (centres.size() == 1) {
    if (wcs.type(axis).ends_with("-TAB")) return {centres[0], centres[0]};
    return wcs.frequencies_hz(axis, pixels_from(first_pixel - 0.5, 2));
  }
  std::vector<double> edges{centres[0] - (centres[1] - centres[0]) / 2};
  for (std::size_t i = 1; i < centres.size(); ++i)
    edges.push_back((centres[i - 1] + centres[i]) / 2);
  edges.push_back(2 * centres.back() - edges.back());
  return edges;
}

std::vector<SpectralPixel> read_spectrum(FitsReader& file, const FitsWcs& wcs, int axis,
                                         std::int64_t length, bool of_term) {
  const double first = of_term && length == 1 ? wcs.reference_pixel(axis) : 0;
  const std::vector<double> centres = wcs.frequencies_hz(axis, pixels_from(first, length));
  if (centres.empty()) return {};
  const std::vector<double> edges = edges_hz(wcs, axis, first, centres);
  std::vector<SpectralPixel> pixels;
  for (std::size_t i = 0; i < centres.size(); ++i) {
    const auto [low_hz, high_hz] = std::minmax(edges[i], edges[i + 1]);
    pixels.push_back({centres[i], {low_hz, high_hz}});
  }
  if (length == 1) take_band_cards(file, pixels[0]);
  take_channel_table(file, pixels);
  return pixels;
}

}  // namespace

std::vector<std::vector<double>> read_rows(FitsReader& file, std::string_view extension,
                                           std::initializer_list<const char*> columns,
                                           std::int64_t count) {
  int hdu = 0;
  fits_get_hdu_num(file.get(), &hdu);
  std::vector<std::vector<double>> rows;
  if (file.move_to(extension) && file.text("XTENSION") == "BINTABLE")
    rows.resize(std::min(count, file.rows()));
  for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
    for (const char* column : columns) {
      const std::vector<double> cell = file.cell_numbers(column, row);
      rows[row].insert(rows[row].end(), cell.begin(), cell.end());
    }
    if (rows[row].size() != columns.size()) rows.clear();
  }
  file.move_to(hdu - 1);
  return rows;
}

void add_axis(FitsReader& file, const FitsWcs& wcs, int axis, std::int64_t length,
              FitsPlanes& image) {
  std::vector<Product> products;
  if (wcs.type(axis) == "STOKES") {
    for (const double code : wcs.values(axis, pixels_from(0, length)))
      products.push_back(product_of(file, code));
  }
  const bool spectral = wcs.is_spectral(axis);
  const auto spectrum =
      spectral ? read_spectrum(file, wcs, axis, length, image.planes.front().term.has_value())
               : std::vector<SpectralPixel>();
  if (length > 1 && products.empty() && spectrum.empty()) {
    reject_input(
        file.path(),
        fmt::format("axis {} ('{}') has {} pixels, but {}", axis + 1, wcs.type(axis), length,
                    spectral ? "no frequencies; give it CRVAL, and for velocities RESTFRQ"
                             : "is neither spectral nor STOKES; export the cube with an "
                               "axis of frequency"));
  }
  const std::vector<FitsPlane> earlier = std::exchange(image.planes, {});
  for (std::int64_t i = 0; i < length; ++i) {
    for (FitsPlane plane : earlier) {
      plane.index = std::ssize(image.planes);
      if (!products.empty()) plane.product = products[i];
      if (!spectrum.empty()) {
        plane.frequency_hz = spectrum[i].hz;
        plane.band = spectrum[i].band;
      }
      image.planes.push_back(plane);
    }
  }
}

}  // namespace uvsplat
