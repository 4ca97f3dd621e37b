#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/io/fits_file.hpp"
#include "engine/io/fits_frames.hpp"
#include "engine/io/fits_image.hpp"

namespace uvsplat {
namespace {

/// Moves to the first HDU with pixels, and gives its axes' lengths; none if there is no such HDU.
std::vector<LONGLONG> find_image(FitsReader& file) {
  for (int hdu = 0; hdu < file.hdu_count(); ++hdu) {
    file.move_to(hdu);
    int status = 0;
    int type = 0;
    int axes = 0;
    fits_get_hdu_type(file.get(), &type, &status);
    if (type != IMAGE_HDU) continue;
    fits_get_img_dim(file.get(), &axes, &status);
    std::vector<LONGLONG> shape(axes);
    file.check(fits_get_img_sizell(file.get(), axes, shape.data(), &status),
               "read the image's size");
    if (axes >= 2 && std::ranges::min(shape) > 0) return shape;
  }
  return {};
}

bool holds_groups(const FitsReader& file) {
  return file.text("GROUPS") == "T";
}

ImageGeometry plane_of(const FitsReader& file, const std::vector<LONGLONG>& shape) {
  if (std::any_of(shape.begin() + 2, shape.end(), [](LONGLONG length) { return length > 1; })) {
    reject_input(file.path(), fmt::format("is a cube of {} pixels; extract one plane from it",
                                          fmt::join(shape, " x ")));
  }
  if (std::max(shape[0], shape[1]) > std::numeric_limits<int>::max()) {
    reject_input(file.path(), "has a side of more than 2^31 pixels; cut it down");
  }
  return {.width = static_cast<int>(shape[0]), .height = static_cast<int>(shape[1])};
}

std::string lowered_text(const FitsReader& file, std::string_view key, int axis) {
  return lower_case(file.text(fmt::format("{}{}", key, axis)).value_or(""));
}

double unit_rad(const FitsReader& file, int axis) {
  const std::string unit = lowered_text(file, "CUNIT", axis);
  if (unit.starts_with("rad")) return 1;
  if (unit.starts_with("arcmin")) return 60 * arcsec_rad;
  if (unit.starts_with("arcsec")) return arcsec_rad;
  return unit == "mas" ? 1e-3 * arcsec_rad : degree_rad;
}

/// How far coordinate `i` moves for a pixel along axis `j`, from CD, or from CDELT and PC.
double step_rad(const FitsReader& file, int i, int j) {
  const auto element = [&](std::string_view matrix) {
    return file.number(fmt::format("{}{}_{}", matrix, i, j));
  };
  if (file.number("CD1_1") || file.number("CD1_2"))
    return element("CD").value_or(0) * unit_rad(file, i);
  return file.number(fmt::format("CDELT{}", i)).value_or(0) *
         element("PC").value_or(i == j ? 1 : 0) * unit_rad(file, i);
}

void flip_x(FitsImage& result) {
  HostImage& image = result.image;
  for (int y = 0; y < image.geometry.height; ++y) {
    std::reverse(&image.at(0, y), &image.at(0, y) + image.geometry.width);
  }
  result.reference_x = image.geometry.width - 1 - result.reference_x;
}

void flip_y(FitsImage& result) {
  HostImage& image = result.image;
  const int last = image.geometry.height - 1;
  for (int y = 0; y < last - y; ++y) {
    std::swap_ranges(&image.at(0, y), &image.at(0, y) + image.geometry.width,
                     &image.at(0, last - y));
  }
  result.reference_y = last - result.reference_y;
}

void read_coordinates(const FitsReader& file, FitsImage& result) {
  ImageGeometry& geometry = result.image.geometry;
  result.reference_x = file.number("CRPIX1").value_or(geometry.centre_x() + 1) - 1;
  result.reference_y = file.number("CRPIX2").value_or(geometry.centre_y() + 1) - 1;
  const std::string type_x = lowered_text(file, "CTYPE", 1);
  const std::string type_y = lowered_text(file, "CTYPE", 2);
  const bool equatorial = type_x.starts_with("ra") && type_y.starts_with("dec");
  const double step_x = step_rad(file, 1, 1);
  const double step_y = step_rad(file, 2, 2);
  const double skew = std::hypot(step_rad(file, 1, 2), step_rad(file, 2, 1));
  // Many writers give every plain array a step of one.
  const bool plain = !equatorial && file.number("CDELT1") == 1 && file.number("CDELT2") == 1;
  if (plain || (step_x == 0 && step_y == 0 && skew == 0)) return;

  constexpr double tolerance = 1e-6;
  geometry.scale_rad = std::abs(step_y);
  if (skew > tolerance * geometry.scale_rad || type_x.starts_with("dec") ||
      std::abs(file.number("CROTA2").value_or(0)) * degree_rad > tolerance ||
      std::abs(std::abs(step_x) - geometry.scale_rad) > tolerance * geometry.scale_rad) {
    reject_input(file.path(),
                 "its pixels are rotated or not square; regrid it with north up and equal steps");
  }
  if (!equatorial) return;
  result.direction = read_frame(file).direction(
      file.number("CRVAL1").value_or(0) * (unit_rad(file, 1) / degree_rad),
      file.number("CRVAL2").value_or(0) * (unit_rad(file, 2) / degree_rad));
  if (step_x > 0) flip_x(result);
  if (step_y < 0) flip_y(result);
}

std::optional<Beam> read_beam(const FitsReader& file) {
  const double major = file.number("BMAJ").value_or(0);
  if (major <= 0) return {};
  return Beam{major * degree_rad, file.number("BMIN").value_or(major) * degree_rad,
              file.number("BPA").value_or(0) * degree_rad};
}

}  // namespace

bool holds_image(const std::filesystem::path& path) {
  FitsReader file(path);
  return !holds_groups(file) && !find_image(file).empty();
}

FitsImage read_fits_image(const std::filesystem::path& path) {
  FitsReader file(path);
  if (holds_groups(file)) reject_input(path, "holds visibilities; name a FITS image");
  const std::vector<LONGLONG> shape = find_image(file);
  if (shape.empty()) reject_input(path, "has no image with two axes; name a FITS image");
  FitsImage result{.image = HostImage(plane_of(file, shape)),
                   .unit = printable(file.text("BUNIT").value_or("")),
                   .beam = read_beam(file)};
  // Floats need no blank value, and with one cfitsio would also zero the smallest numbers.
  const bool floats = file.number("BITPIX") < 0;
  int status = 0;
  int any_blank = 0;
  fits_read_img_flt(file.get(), 0, 1, static_cast<LONGLONG>(result.image.pixels.size()),
                    floats ? 0 : std::numeric_limits<float>::quiet_NaN(),
                    result.image.pixels.data(), &any_blank, &status);
  file.check(status, "read its pixels");
  read_coordinates(file, result);
  for (int axis = 3; axis <= static_cast<int>(shape.size()); ++axis) {
    if (!lowered_text(file, "CTYPE", axis).starts_with("freq")) continue;
    const auto card = [&](std::string_view key) {
      return file.number(fmt::format("{}{}", key, axis));
    };
    if (!card("CRVAL")) continue;
    result.frequency_hz =
        *card("CRVAL") + (1 - card("CRPIX").value_or(1)) * card("CDELT").value_or(0);
  }
  return result;
}

}  // namespace uvsplat
