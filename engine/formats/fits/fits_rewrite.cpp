#include "engine/formats/fits/fits_rewrite.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_file.hpp"
#include "engine/formats/fits/fits_wcs.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

/// They describe the old file's pixels, or its place in a run.
constexpr auto cards_of_old_file = std::to_array<std::string_view>(
    {"SUFFIX", "SERIES", "SRCLIST", "PIXELSUM", "UNFINISH", "FROMZERO", "DATAMIN", "DATAMAX",
     "EXTNAME", "EXTVER", "CASAMBM"});

/// Moves to the first unit that has pixels, and gives its shape.
std::vector<LONGLONG> move_to_pixels(FitsReader& file) {
  std::vector<LONGLONG> shape;
  for (int hdu = 0; hdu < file.hdu_count(); ++hdu) {
    file.move_to(hdu);
    int status = 0;
    int axes = 0;
    fits_get_img_dim(file.get(), &axes, &status);
    shape.resize(axes);
    fits_get_img_sizell(file.get(), axes, shape.data(), &status);
    if (status == 0 && axes >= 2 && std::ranges::min(shape) > 0) return shape;
  }
  reject_input(file.path(), "has no image with two axes; name a FITS image");
}

void copy_descriptive_cards(const FitsReader& from, FitsWriter& to) {
  int status = 0;
  int count = 0;
  fits_get_hdrspace(from.get(), &count, nullptr, &status);
  for (int i = 1; i <= count; ++i) {
    std::array<char, FLEN_CARD> card{};
    from.check(fits_read_record(from.get(), i, card.data(), &status), "read its header");
    const int kind = fits_get_keyclass(card.data());
    const std::string_view key = trimmed(std::string_view(card.data()).substr(0, 8));
    if (kind <= TYP_NULL_KEY || kind == TYP_CKSUM_KEY ||
        std::ranges::count(cards_of_old_file, key) > 0)
      continue;
    to.check(fits_write_record(to.get(), card.data(), &status));
  }
}

}  // namespace

void rewrite_fits_image(const std::filesystem::path& original, const std::filesystem::path& output,
                        const HostImage& image, const Beam& beam, const std::string& history) {
  FitsReader from(original);
  std::vector<LONGLONG> shape = move_to_pixels(from);
  const auto width = static_cast<int>(shape[0]);
  const auto height = static_cast<int>(shape[1]);
  const auto sky = FitsWcs(from, shape).sky();
  const Orientation order = sky ? sky->upright_order(width, height) : Orientation{width, height};

  FitsWriter to(output);
  int status = 0;
  to.check(fits_create_imgll(to.get(), FLOAT_IMG, static_cast<int>(shape.size()), shape.data(),
                             &status));
  copy_descriptive_cards(from, to);
  to.write_number("BMAJ", beam.major_rad / degree_rad, "degrees");
  to.write_number("BMIN", beam.minor_rad / degree_rad, "degrees");
  to.write_number("BPA", beam.position_angle_rad / degree_rad, "degrees east of north");
  to.write_history(history);
  std::vector<float> row(width);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const Point place = order.from_file({1.0 * x, 1.0 * y});
      row[x] = image.at(static_cast<int>(place.x), static_cast<int>(place.y));
    }
    to.check(fits_write_img_flt(to.get(), 0, LONGLONG{y} * width + 1, width, row.data(), &status));
  }
  to.commit();
}

}  // namespace uvsplat
