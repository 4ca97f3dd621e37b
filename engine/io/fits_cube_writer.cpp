#include "engine/io/fits_cube_writer.hpp"

#include <array>
#include <limits>

#include "engine/core/units.hpp"
#include "engine/io/fits_image_parts.hpp"

namespace uvsplat {
namespace {

int step_of(std::span<const Product> products) {
  return products.size() < 2 ? 1 : fits_code(products[1]) - fits_code(products[0]);
}

}  // namespace

bool fits_one_axis(std::span<const Product> products) {
  for (std::size_t i = 1; i < products.size(); ++i) {
    if (is_imaginary(products[i]) || step_of(products.subspan(i - 1)) != step_of(products))
      return false;
  }
  return true;
}

FitsCubeWriter::FitsCubeWriter(const std::filesystem::path& path, const ImageGeometry& geometry,
                               const ImageHeader& header, std::vector<double> frequencies_hz,
                               std::span<const Product> products, bool with_beams)
    : file_(std::make_unique<FitsWriter>(path)),
      frequencies_hz_(std::move(frequencies_hz)),
      beams_(frequencies_hz_.size() * products.size()),
      double_precision_(header.double_precision),
      with_beams_(with_beams) {
  const long channels = std::ssize(frequencies_hz_);
  ImageHeader first{header.observation,      header.unit,     {}, header.history,
                    header.double_precision, products.front()};
  first.observation.centre_frequency_hz = frequencies_hz_.front();
  if (channels > 1)
    first.observation.bandwidth_hz =
        (frequencies_hz_.back() - frequencies_hz_.front()) / static_cast<double>(channels - 1);
  start_image(*file_, geometry, first, {channels, std::ssize(products), step_of(products)});
  if (with_beams) file_->write_flag("CASAMBM", "the beams are in the table BEAMS");
}

FitsCubeWriter::~FitsCubeWriter() = default;

bool FitsCubeWriter::write(std::size_t channel, std::size_t product, const HostImage& image,
                           const std::optional<Beam>& beam) {
  const std::size_t plane = product * frequencies_hz_.size() + channel;
  write_plane(*file_, plane, image, double_precision_);
  beams_.at(plane) = beam;
  if (++written_ < beams_.size()) return false;
  if (with_beams_) write_beams();
  file_->commit();
  return true;
}

void FitsCubeWriter::write_beams() {
  std::array names{"BMAJ", "BMIN", "BPA", "CHAN", "POL", "FREQ"};
  std::array forms{"1E", "1E", "1E", "1J", "1J", "1D"};
  std::array units{"arcsec", "arcsec", "deg", "", "", "Hz"};
  const auto texts = [](auto& list) { return const_cast<char**>(list.data()); };
  int status = 0;
  fits_create_tbl(file_->get(), BINARY_TBL, 0, names.size(), texts(names), texts(forms),
                  texts(units), "BEAMS", &status);
  // CASA gives a blank plane the smallest beam that the table can hold.
  constexpr double none_rad = std::numeric_limits<float>::min() * arcsec_rad;
  const std::size_t channels = frequencies_hz_.size();
  for (std::size_t plane = 0; plane < beams_.size(); ++plane) {
    const Beam beam = beams_[plane].value_or(Beam{none_rad, none_rad});
    const std::size_t product = plane / channels;
    int column = 0;
    for (double value :
         {beam.major_rad / arcsec_rad, beam.minor_rad / arcsec_rad,
          beam.position_angle_rad / degree_rad, static_cast<double>(plane % channels),
          static_cast<double>(product), frequencies_hz_[plane % channels]}) {
      fits_write_col_dbl(file_->get(), ++column, static_cast<LONGLONG>(plane) + 1, 1, 1, &value,
                         &status);
    }
  }
  file_->check(status);
  file_->write_integer("EXTVER", 1);
  file_->write_integer("NCHAN", std::ssize(frequencies_hz_));
  file_->write_integer("NPOL", std::ssize(beams_) / std::ssize(frequencies_hz_));
}

}  // namespace uvsplat
