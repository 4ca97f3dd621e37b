#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include <fmt/core.h>

#include "engine/core/byte_order.hpp"
#include "engine/core/calendar.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_frames.hpp"
#include "engine/formats/fits/fits_image_parts.hpp"

namespace uvsplat {
namespace {

double right_ascension_deg(double ra_rad) {
  double degrees = std::fmod(ra_rad / degree_rad, 360);
  if (degrees < 0) degrees += 360;
  return degrees > 0 && degrees < 360 ? degrees : 0;
}

struct Axis {
  std::string_view type;
  double reference_pixel;
  double reference_value;
  double step;
  std::string_view unit;
};

void write_coordinates(FitsWriter& file, const ImageGeometry& geometry, const ImageHeader& header,
                       int product_step, std::size_t count = 4) {
  const Observation& observation = header.observation;
  const SkyDirection& centre = observation.phase_centre;
  const double scale_deg = geometry.scale_rad / degree_rad;
  // A step of zero would make the coordinates singular.
  const double bandwidth_hz = observation.bandwidth_hz > 0 ? observation.bandwidth_hz : 1;
  const auto axes = std::to_array<Axis>({
      {"RA---SIN", geometry.centre_x() + 1.0, right_ascension_deg(centre.ra_rad), -scale_deg,
       "deg"},
      {"DEC--SIN", geometry.centre_y() + 1.0, std::clamp(centre.dec_rad / degree_rad, -90.0, 90.0),
       scale_deg, "deg"},
      {"FREQ", 1, observation.centre_frequency_hz, bandwidth_hz, "Hz"},
      {"STOKES", 1, 1.0 * fits_code(header.product), 1.0 * product_step, ""},
  });
  int number = 0;
  for (const Axis& axis : std::span(axes).first(count)) {
    ++number;
    file.write_text(fmt::format("CTYPE{}", number), axis.type);
    file.write_number(fmt::format("CRPIX{}", number), axis.reference_pixel);
    file.write_number(fmt::format("CRVAL{}", number), axis.reference_value);
    file.write_number(fmt::format("CDELT{}", number), axis.step);
    file.write_text(fmt::format("CUNIT{}", number), axis.unit);
  }
  file.write_number("LONPOLE", 180);
  file.write_text("RADESYS", centre.frame);
  if (centre.equinox) file.write_number("EQUINOX", *centre.equinox);
  write_spectral_frame(file, observation);
}

void write_other_card(FitsWriter& file, const HeaderCard& card) {
  const auto* text = std::get_if<std::string>(&card.value);
  if (!text) return file.write_number(card.key, std::get<double>(card.value), card.comment);
  int status = 0;
  if (text->size() > max_text_length) fits_write_key_longwarn(file.get(), &status);
  file.check(fits_write_key_longstr(file.get(), card.key.c_str(), text->c_str(), "", &status));
}

void write_description(FitsWriter& file, const ImageHeader& header) {
  file.write_text("BUNIT", header.unit);
  file.write_text("BTYPE", header.type);
  if (is_imaginary(header.product)) file.write_flag("IMAGPART", "of a complex image");
  if (header.apparent) file.write_flag("APPARENT", "the sky times the beam image");
  for (const HeaderCard& card : header.cards) write_other_card(file, card);
  if (header.term) file.write_integer("TAYTERM", *header.term, "of a series about CRVAL3");
  if (header.band) {
    file.write_number("FREQLO", header.band->low_hz, "Hz; lower edge of its channels");
    file.write_number("FREQHI", header.band->high_hz, "Hz; upper edge of its channels");
  }
  if (header.weight) file.write_number("SUMWT", *header.weight, "sum of the imaging weights");
  if (header.beam) {
    file.write_number("BMAJ", header.beam->major_rad / degree_rad, "degrees");
    file.write_number("BMIN", header.beam->minor_rad / degree_rad, "degrees");
    file.write_number("BPA", header.beam->position_angle_rad / degree_rad, "degrees east of north");
  }
  const Observation& observation = header.observation;
  file.write_text("TELESCOP", observation.telescope);
  file.write_text("OBJECT", observation.object);
  if (const auto& body = observation.body) {
    file.write_text("BODY", body->name);
    file.write_number("BODYRA", body->direction.ra_rad / degree_rad, "degrees, at DATE-OBS");
    file.write_number("BODYDEC", body->direction.dec_rad / degree_rad, "degrees, at DATE-OBS");
  }
  if (!iso_time(observation.start_time_s).empty()) {
    file.write_text("DATE-OBS", iso_time(observation.start_time_s));
    file.write_number("MJD-OBS", observation.start_time_s / day_s);
    file.write_text("TIMESYS", "UTC");
  }
  file.write_text("ORIGIN", "uvsplat");
  for (const std::string& line : header.history) file.write_history(line);
  if (header.provenance) write_provenance(file, *header.provenance);
}

std::uint32_t as_stored(float pixel) {
  return big_endian(std::bit_cast<std::uint32_t>(pixel));
}

std::uint64_t as_stored(double pixel) {
  return big_endian(std::bit_cast<std::uint64_t>(pixel));
}

/// As bytes, in bands that fit the cache. cfitsio would swap numbers twice, and write them in
/// small pieces, which cost the file system several times as much.
template <class Real>
void write_pixels(FitsWriter& file, std::size_t plane, const HostImage& image) {
  constexpr std::size_t band_bytes = 1 << 19;
  const ImageGeometry& geometry = image.geometry;
  const std::size_t width = geometry.width;
  const int band_rows = static_cast<int>(band_bytes / sizeof(Real) / (width + 1)) + 1;
  const auto blank = as_stored(std::numeric_limits<Real>::quiet_NaN());
  BulkVector<decltype(as_stored(Real()))> band(std::min(band_rows, geometry.height) * width);
  for (int first = 0; first < geometry.height; first += band_rows) {
    const int rows = std::min(band_rows, geometry.height - first);
    const std::size_t start = first * width;
    const std::size_t count = rows * width;
    for (std::size_t i = 0; i < count; ++i) {
      if constexpr (std::is_same_v<Real, double>) {
        band[i] = as_stored(image.exact(start + i));
      } else {
        band[i] = as_stored(image.pixels[start + i]);
      }
    }
    for (int y = 0; y < rows; ++y)
      fill_beyond_horizon(geometry, first + y, band.data() + y * width, blank);
    const std::size_t offset = (plane * geometry.pixels() + start) * sizeof(Real);
    const std::size_t bytes = count * sizeof(Real);
    int status = 0;
    file.check(fits_write_ext(file.get(), static_cast<LONGLONG>(offset),
                              static_cast<LONGLONG>(bytes), band.data(), &status));
  }
}

}  // namespace

void start_image(FitsWriter& file, const ImageGeometry& geometry, const ImageHeader& header,
                 const CubeAxes& axes) {
  std::array<long, 4> shape{geometry.width, geometry.height, axes.channels, axes.products};
  int status = 0;
  file.check(fits_create_img(file.get(), header.double_precision ? DOUBLE_IMG : FLOAT_IMG,
                             shape.size(), shape.data(), &status));
  write_coordinates(file, geometry, header, axes.product_step);
  write_description(file, header);
}

void write_plane(FitsWriter& file, std::size_t plane, const HostImage& image,
                 bool double_precision) {
  (double_precision ? write_pixels<double> : write_pixels<float>)(file, plane, image);
}

void append_table(FitsWriter& file, const char* name, const std::vector<TableColumn>& columns,
                  std::span<double> numbers) {
  int status = 0;
  fits_create_tbl(file.get(), BINARY_TBL, 0, 0, nullptr, nullptr, nullptr, name, &status);
  int count = 0;
  for (const TableColumn& column : columns) {
    std::string title = column.name;
    std::string form = fmt::format("{}{}", column.length, column.type);
    file.check(fits_insert_col(file.get(), ++count, title.data(), form.data(), &status));
    if (*column.unit != '\0') file.write_text(fmt::format("TUNIT{}", count), column.unit);
  }
  file.write_integer("EXTVER", 1);
  for (LONGLONG row = 1; !numbers.empty(); ++row) {
    for (int i = 0; i < count; ++i) {
      file.check(fits_write_col_dbl(file.get(), i + 1, row, 1,
                                    static_cast<LONGLONG>(columns[i].length), numbers.data(),
                                    &status));
      numbers = numbers.subspan(columns[i].length);
    }
  }
}

std::string plane_header_text(const ImageGeometry& geometry, const ImageHeader& header, int axes) {
  FitsWriter file;
  int status = 0;
  file.write_flag("SIMPLE");
  file.write_integer("BITPIX", FLOAT_IMG);
  file.write_integer("NAXIS", axes);
  file.write_integer("NAXIS1", geometry.width);
  file.write_integer("NAXIS2", geometry.height);
  for (int axis = 3; axis <= axes; ++axis) file.write_integer(fmt::format("NAXIS{}", axis), 1);
  write_coordinates(file, geometry, header, 1, axes);
  if (axes == 2) {
    file.write_number("FREQ", header.observation.centre_frequency_hz, "Hz");
    file.write_number("BANDWID", header.observation.bandwidth_hz, "Hz");
    file.write_text("STOKES", name_of(header.product));
  }
  write_description(file, header);
  char* cards = nullptr;
  int count = 0;
  file.check(fits_hdr2str(file.get(), 0, nullptr, 0, &cards, &count, &status));
  std::string text = cards;
  fits_free_memory(cards, &status);
  // Or closing it would fill its pixels with zeros.
  file.write_integer("NAXIS1", 0);
  return text;
}

void write_fits_image(const std::filesystem::path& path, const HostImage& image,
                      const ImageHeader& header) {
  FitsWriter file(path);
  start_image(file, image.geometry, header, {});
  write_plane(file, 0, image, header.double_precision);
  file.commit();
}

}  // namespace uvsplat
