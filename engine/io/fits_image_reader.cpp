#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/io/fits_cube_reader.hpp"
#include "engine/io/fits_file.hpp"
#include "engine/io/fits_frames.hpp"
#include "engine/io/fits_image.hpp"
#include "engine/io/fits_planes.hpp"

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

/// The header of a file's image, and how its pixels must be turned.
struct Layout {
  FitsPlanes header;  ///< Without its planes.
  std::vector<LONGLONG> shape;
  bool flip_x = false;
  bool flip_y = false;
};

void read_coordinates(const FitsReader& file, Layout& layout) {
  FitsPlanes& result = layout.header;
  ImageGeometry& geometry = result.geometry;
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
  constexpr std::size_t projection_start = 5;
  if (type_x.size() > projection_start)
    result.projection = printable(file.text("CTYPE1").value_or("").substr(projection_start));
  result.slant = std::hypot(file.number("PV2_1").value_or(0), file.number("PV2_2").value_or(0));
  layout.flip_x = step_x > 0;
  layout.flip_y = step_y < 0;
  if (layout.flip_x) result.reference_x = geometry.width - 1 - result.reference_x;
  if (layout.flip_y) result.reference_y = geometry.height - 1 - result.reference_y;
}

Layout read_layout(FitsReader& file) {
  file.move_to(0);
  if (holds_groups(file)) reject_input(file.path(), "holds visibilities; name a FITS image");
  Layout layout{.shape = find_image(file)};
  const std::vector<LONGLONG>& shape = layout.shape;
  if (shape.empty()) reject_input(file.path(), "has no image with two axes; name a FITS image");
  if (std::max(shape[0], shape[1]) > std::numeric_limits<int>::max()) {
    reject_input(file.path(), "has a side of more than 2^31 pixels; cut it down");
  }
  layout.header = {.path = file.path(),
                   .geometry = {static_cast<int>(shape[0]), static_cast<int>(shape[1])},
                   .unit = printable(file.text("BUNIT").value_or(""))};
  read_coordinates(file, layout);
  return layout;
}

HostImage read_pixels(const FitsReader& file, const Layout& layout, LONGLONG plane) {
  HostImage image(layout.header.geometry);
  const auto count = static_cast<LONGLONG>(image.pixels.size());
  // Floats need no blank value, and with one cfitsio would also zero the smallest numbers.
  const bool floats = file.number("BITPIX") < 0;
  int status = 0;
  int any_blank = 0;
  fits_read_img_flt(file.get(), 0, plane * count + 1, count,
                    floats ? 0 : std::numeric_limits<float>::quiet_NaN(), image.pixels.data(),
                    &any_blank, &status);
  file.check(status, "read its pixels");
  const int width = image.geometry.width;
  const int last = image.geometry.height - 1;
  for (int y = 0; layout.flip_x && y <= last; ++y) {
    std::reverse(&image.at(0, y), &image.at(0, y) + width);
  }
  for (int y = 0; layout.flip_y && y < last - y; ++y) {
    std::swap_ranges(&image.at(0, y), &image.at(0, y) + width, &image.at(0, last - y));
  }
  return image;
}

/// The coordinate of pixel `index`, from 0, along a linear axis that has a reference value.
std::optional<double> coordinate(const FitsReader& file, int axis, LONGLONG index) {
  const auto card = [&](std::string_view key) {
    return file.number(fmt::format("{}{}", key, axis));
  };
  const auto diagonal = [&](std::string_view matrix) {
    return card(fmt::format("{}{}_", matrix, axis));
  };
  const std::optional<double> value = card("CRVAL");
  if (!value) return {};
  const double step =
      diagonal("CD").value_or(card("CDELT").value_or(1) * diagonal("PC").value_or(1));
  return *value + (static_cast<double>(index + 1) - card("CRPIX").value_or(1)) * step;
}

std::optional<double> frequency_hz(const FitsReader& file, int axis, LONGLONG index, bool of_term) {
  const std::optional<double> value =
      of_term ? file.number(fmt::format("CRVAL{}", axis)) : coordinate(file, axis, index);
  if (!value) return {};
  const std::string unit = lowered_text(file, "CUNIT", axis);
  return *value * (unit == "ghz" ? 1e9 : unit == "mhz" ? 1e6 : unit == "khz" ? 1e3 : 1);
}

Product product_at(const FitsReader& file, int axis, LONGLONG index) {
  const double code = std::round(coordinate(file, axis, index).value_or(1));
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

std::optional<int> read_term(const FitsReader& file) {
  constexpr int most_terms = 100;
  if (!file.text("TAYTERM")) return {};
  const double term = file.number("TAYTERM").value_or(-1);
  if (term < 0 || term >= most_terms || term != std::floor(term))
    reject_input(file.path(), "its TAYTERM is not the number of a Taylor term; count from 0");
  return static_cast<int>(term);
}

/// Repeats the planes so far for each pixel of another axis.
void add_axis(const FitsReader& file, int axis, LONGLONG length, std::vector<FitsPlane>& planes) {
  const std::string type = lowered_text(file, "CTYPE", axis);
  if (length > 1 && !type.starts_with("freq") && type != "stokes") {
    reject_input(file.path(), fmt::format("axis {} ('{}') has {} pixels, but is neither FREQ nor "
                                          "STOKES; export the cube with an axis of frequency",
                                          axis, printable(type), length));
  }
  const std::vector<FitsPlane> earlier = std::exchange(planes, {});
  for (LONGLONG i = 0; i < length; ++i) {
    for (FitsPlane plane : earlier) {
      plane.index = static_cast<std::int64_t>(planes.size());
      if (type == "stokes") plane.product = product_at(file, axis, i);
      if (type.starts_with("freq"))
        plane.frequency_hz = frequency_hz(file, axis, i, plane.term && length == 1);
      planes.push_back(plane);
    }
  }
}

std::optional<Beam> read_beam(const FitsReader& file) {
  const double major = file.number("BMAJ").value_or(0);
  if (major <= 0) return {};
  return Beam{major * degree_rad, file.number("BMIN").value_or(major) * degree_rad,
              file.number("BPA").value_or(0) * degree_rad};
}

FitsImage read_plane(const FitsReader& file, const Layout& layout, LONGLONG index) {
  return {.image = read_pixels(file, layout, index),
          .direction = layout.header.direction,
          .reference_x = layout.header.reference_x,
          .reference_y = layout.header.reference_y,
          .unit = layout.header.unit,
          .beam = read_beam(file)};
}

}  // namespace

bool holds_image(const std::filesystem::path& path) {
  FitsReader file(path);
  return !holds_groups(file) && !find_image(file).empty();
}

FitsImage read_fits_image(const std::filesystem::path& path) {
  FitsReader file(path);
  const Layout layout = read_layout(file);
  const std::vector<LONGLONG>& shape = layout.shape;
  if (std::any_of(shape.begin() + 2, shape.end(), [](LONGLONG length) { return length > 1; })) {
    reject_input(path, fmt::format("is a cube of {} pixels; extract one plane from it",
                                   fmt::join(shape, " x ")));
  }
  FitsImage result = read_plane(file, layout, 0);
  for (int axis = 3; axis <= static_cast<int>(shape.size()); ++axis) {
    if (lowered_text(file, "CTYPE", axis).starts_with("freq"))
      result.frequency_hz = frequency_hz(file, axis, 0, false);
  }
  return result;
}

FitsImage read_fits_image(const std::filesystem::path& path, const FitsPlane& plane) {
  FitsReader file(path);
  const Layout layout = read_layout(file);
  FitsImage result = read_plane(file, layout, plane.index);
  result.frequency_hz = plane.frequency_hz;
  if (file.text("CASAMBM") == "T") result.beam.reset();
  return result;
}

FitsPlanes read_fits_planes(const std::filesystem::path& path) {
  FitsReader file(path);
  Layout layout = read_layout(file);
  layout.header.apparent = file.text("APPARENT") == "T";
  layout.header.planes = {{.term = read_term(file)}};
  for (int axis = 3; axis <= static_cast<int>(layout.shape.size()); ++axis) {
    add_axis(file, axis, layout.shape[axis - 1], layout.header.planes);
  }
  return std::move(layout.header);
}

FitsPlaneReader::FitsPlaneReader(const std::filesystem::path& path)
    : file_(std::make_unique<FitsReader>(path)) {}

FitsPlaneReader::~FitsPlaneReader() = default;

const std::filesystem::path& FitsPlaneReader::path() const {
  return file_->path();
}

HostImage FitsPlaneReader::read(const FitsPlane& plane) {
  const Layout layout = read_layout(*file_);
  HostImage image = read_pixels(*file_, layout, plane.index);
  for (int y = 0; y < image.geometry.height; ++y) {
    for (int x = 0; x < image.geometry.width; ++x) {
      float& pixel = image.at(x, y);
      if (pixel == 0) continue;
      if (std::isnan(pixel) || !image.geometry.on_sky(x, y)) pixel = 0;
      if (std::isinf(pixel)) {
        reject_input(path(),
                     fmt::format("plane {} has an infinite pixel; set it to zero", plane.index));
      }
    }
  }
  return image;
}

}  // namespace uvsplat
