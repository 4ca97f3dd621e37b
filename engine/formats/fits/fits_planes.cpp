#include "engine/formats/fits/fits_planes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_axes.hpp"
#include "engine/formats/fits/fits_file.hpp"
#include "engine/formats/fits/fits_frames.hpp"
#include "engine/formats/fits/fits_wcs.hpp"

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

std::optional<int> read_term(const FitsReader& file) {
  constexpr int max_terms = 100;
  if (!file.text("TAYTERM")) return {};
  const double term = file.number("TAYTERM").value_or(-1);
  if (term < 0 || term >= max_terms || term != std::floor(term))
    reject_input(file.path(), "its TAYTERM is not the number of a Taylor term; count from 0");
  return static_cast<int>(term);
}

std::optional<MovingBody> read_body(const FitsReader& file, SkyDirection direction) {
  const std::optional<double> ra_deg = file.number("BODYRA");
  const std::optional<double> dec_deg = file.number("BODYDEC");
  if (!ra_deg || !dec_deg) return {};
  direction.ra_rad = *ra_deg * degree_rad;
  direction.dec_rad = *dec_deg * degree_rad;
  return MovingBody{printable(file.text("BODY").value_or("")), std::move(direction)};
}

HostImage reordered(const HostImage& stored, const Orientation& order) {
  HostImage image({order.width, order.height, stored.geometry.scale_rad});
  for (int y = 0; y < order.height; ++y) {
    for (int x = 0; x < order.width; ++x) {
      const Point source = order.to_file({1.0 * x, 1.0 * y});
      image.at(x, y) = stored.at(static_cast<int>(source.x), static_cast<int>(source.y));
    }
  }
  return image;
}

}  // namespace

bool holds_image(const std::filesystem::path& path) {
  FitsReader file(path);
  return !holds_groups(file) && !find_image(file).empty();
}

FitsPlaneReader::FitsPlaneReader(const std::filesystem::path& path)
    : file_(std::make_unique<FitsReader>(path)) {
  if (holds_groups(*file_)) reject_input(path, "holds visibilities; name a FITS image");
  shape_ = find_image(*file_);
  if (shape_.empty()) reject_input(path, "has no image with two axes; name a FITS image");
  if (std::max(shape_[0], shape_[1]) > std::numeric_limits<int>::max())
    reject_input(path, "has a side of more than 2^31 pixels; cut it down");
  wcs_ = std::make_unique<FitsWcs>(*file_, shape_);
  order_ = {static_cast<int>(shape_[0]), static_cast<int>(shape_[1])};
  if (const std::optional<SkyMap> sky = wcs_->sky()) {
    order_ = sky->upright_order(order_.width, order_.height);
    grid_.sky = sky->reordered(order_);
  }
  grid_.path = path;
  grid_.geometry = {order_.width, order_.height,
                    grid_.sky ? grid_.sky->scale_rad() : wcs_->plain_scale_rad()};
  grid_.reference = order_.from_file({wcs_->reference_pixel(0), wcs_->reference_pixel(1)});
  grid_.unit = printable(file_->text("BUNIT").value_or(""));
}

FitsPlaneReader::~FitsPlaneReader() = default;

std::optional<Beam> FitsPlaneReader::beam() const {
  const double major = file_->number("BMAJ").value_or(0);
  const bool is_cube = std::any_of(shape_.begin() + 2, shape_.end(), [](auto n) { return n > 1; });
  if (major <= 0 || (is_cube && file_->text("CASAMBM") == "T")) return {};
  return Beam{major * degree_rad, file_->number("BMIN").value_or(major) * degree_rad,
              file_->number("BPA").value_or(0) * degree_rad};
}

std::int64_t FitsPlaneReader::plane_count() const {
  return std::reduce(shape_.begin() + 2, shape_.end(), 1LL, std::multiplies());
}

std::vector<Beam> FitsPlaneReader::beams() const {
  if (const std::optional<Beam> shared = beam()) return std::vector(plane_count(), *shared);
  const auto rows = read_rows(*file_, "BEAMS", {"BMAJ", "BMIN", "BPA"}, plane_count() + 1);
  std::vector<Beam> all;
  if (std::ssize(rows) != plane_count()) return all;
  all.reserve(rows.size());
  for (const std::vector<double>& row : rows)
    all.push_back({row[0] * arcsec_rad, row[1] * arcsec_rad, row[2] * degree_rad});
  return all;
}

FitsPlanes FitsPlaneReader::list() const {
  FitsPlanes result{grid_};
  result.apparent = file_->text("APPARENT") == "T";
  result.unfinished = file_->text("UNFINISH") == "T";
  // WSClean writes TOPOCENT whatever the data's frame is.
  if (file_->text("ORIGIN") != "WSClean") result.spectral_frame = read_spectral_frame(*file_);
  result.regridding = file_->text("REGRID").value_or("");
  result.start_time_s = wcs_->date_s();
  result.line = {file_->number("RESTFRQ").value_or(file_->number("RESTFREQ").value_or(0)),
                 file_->text("CTYPE3").value_or("").starts_with("VOPT")};
  if (grid_.sky) result.body = read_body(*file_, grid_.sky->reference());
  result.planes = {{.term = read_term(*file_)}};
  for (int axis = 2; axis < wcs_->axes(); ++axis)
    add_axis(*file_, *wcs_, axis, std::cmp_less(axis, shape_.size()) ? shape_[axis] : 1, result);
  return result;
}

FitsPlane FitsPlaneReader::only_plane() const {
  if (std::any_of(shape_.begin() + 2, shape_.end(), [](LONGLONG length) { return length > 1; })) {
    reject_input(path(), fmt::format("is a cube of {} pixels; extract one plane from it",
                                     fmt::join(shape_, " x ")));
  }
  try {
    return list().planes.front();
  } catch (const InputError&) {
    return {};
  }
}

HostImage FitsPlaneReader::read_as_stored(const FitsPlane& plane) const {
  const bool reorders = order_.transposed || order_.flip_x || order_.flip_y;
  const double bytes =
      (reorders ? 2.0 : 1.0) * sizeof(float) * static_cast<double>(grid_.geometry.pixels());
  if (const auto memory = static_cast<double>(host_memory_bytes()); bytes > memory) {
    throw ResourceError(
        fmt::format("{}: reading a plane takes {}, and this machine has {}; cut it down",
                    path().string(), format_bytes(bytes), format_bytes(memory)));
  }
  HostImage image(
      {static_cast<int>(shape_[0]), static_cast<int>(shape_[1]), grid_.geometry.scale_rad});
  const auto count = static_cast<LONGLONG>(image.pixels.size());
  // Floats need no blank value, and with one cfitsio would also zero the smallest numbers.
  const bool floats = file_->number("BITPIX") < 0;
  int status = 0;
  int any_blank = 0;
  // So that no count of bytes inside cfitsio needs more than 32 bits.
  constexpr LONGLONG max_at_once = 1 << 27;
  for (LONGLONG first = 0; first < count; first += max_at_once) {
    fits_read_img_flt(file_->get(), 0, plane.index * count + first + 1,
                      std::min(count - first, max_at_once),
                      floats ? 0 : std::numeric_limits<float>::quiet_NaN(), &image.pixels[first],
                      &any_blank, &status);
  }
  file_->check(status, "read its pixels");
  if (reorders) return reordered(image, order_);
  return image;
}

HostImage FitsPlaneReader::read(const FitsPlane& plane) const {
  HostImage image = read_as_stored(plane);
  for (float& pixel : image.pixels) {
    if (std::isnan(pixel)) pixel = 0;
    if (!std::isinf(pixel)) continue;
    reject_input(path(),
                 fmt::format("plane {} has an infinite pixel; set it to zero", plane.index));
  }
  return image;
}

}  // namespace uvsplat
