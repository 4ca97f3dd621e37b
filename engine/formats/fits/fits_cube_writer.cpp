#include "engine/formats/fits/fits_cube_writer.hpp"

#include <algorithm>

#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_image_parts.hpp"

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
                               ImageHeader header, std::size_t channels,
                               std::span<const Product> products, bool with_beams)
    : file_(std::make_unique<FitsWriter>(path)),
      channels_(channels),
      planes_(channels * products.size()),
      double_precision_(header.double_precision),
      with_beams_(with_beams),
      line_(header.observation.line) {
  header.product = products.front();
  if (with_beams) header.beam.reset();
  header.weight.reset();
  header.band.reset();
  start_image(*file_, geometry, header,
              {static_cast<long>(channels), std::ssize(products), step_of(products)});
  if (with_beams) file_->write_flag("CASAMBM", "the beams are in the table BEAMS");
  // A header that outgrew its blocks would move all the pixels.
  int status = 0;
  file_->check(fits_set_hdrsize(file_->get(), max_new_axis_cards, &status));
}

FitsCubeWriter::~FitsCubeWriter() = default;

bool FitsCubeWriter::write(std::size_t channel, std::size_t product, const HostImage& image,
                           const ImageHeader& header) {
  const std::size_t plane = product * channels_ + channel;
  write_plane(*file_, plane, image, double_precision_);
  const double hz = header.observation.centre_frequency_hz;
  planes_.at(plane) = {{hz, header.band.value_or(ChannelEdges{hz, hz}), header.weight == 0.0},
                       header.beam};
  if (++written_ < planes_.size()) return false;
  std::vector<SpectralPlane> axis = channels();
  const bool tabulated = write_spectral_axis(*file_, axis, line_);
  // Some readers look for the beams in the first extension only.
  if (with_beams_) write_beams();
  write_spectral_tables(*file_, axis, tabulated);
  file_->commit();
  return true;
}

/// The products share one axis, which goes by the first that has samples.
std::vector<SpectralPlane> FitsCubeWriter::channels() const {
  std::vector<SpectralPlane> axis(channels_, {.blank = true});
  for (std::size_t plane = 0; plane < planes_.size(); ++plane) {
    if (axis[plane % channels_].blank) axis[plane % channels_] = planes_[plane].spectral;
  }
  return axis;
}

void FitsCubeWriter::write_beams() {
  // A blank plane takes its neighbour's. Readers divide by a beam's area, and compare the beams.
  const auto first =
      std::ranges::find_if(planes_, [](const Plane& plane) { return plane.beam.has_value(); });
  Beam beam = first == planes_.end() ? Beam{arcsec_rad, arcsec_rad} : *first->beam;
  std::vector<double> cells;
  for (std::size_t plane = 0; plane < planes_.size(); ++plane) {
    beam = planes_[plane].beam.value_or(beam);
    const std::size_t product = plane / channels_;
    cells.insert(cells.end(),
                 {beam.major_rad / arcsec_rad, beam.minor_rad / arcsec_rad,
                  beam.position_angle_rad / degree_rad, static_cast<double>(plane % channels_),
                  static_cast<double>(product), planes_[plane].spectral.frequency_hz});
  }
  append_table(*file_, "BEAMS",
               {{"BMAJ", "arcsec", 'E'},
                {"BMIN", "arcsec", 'E'},
                {"BPA", "deg", 'E'},
                {"CHAN", "", 'J'},
                {"POL", "", 'J'},
                {"FREQ", "Hz"}},
               cells);
  file_->write_integer("NCHAN", static_cast<std::int64_t>(channels_));
  file_->write_integer("NPOL", static_cast<std::int64_t>(planes_.size() / channels_));
}

}  // namespace uvsplat
