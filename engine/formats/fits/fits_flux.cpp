#include "engine/formats/fits/fits_flux.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/fits/fits_units.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

struct FluxUnit {
  double jy = 1;
  bool per_steradian = false;
};

FluxUnit flux_unit(const FitsGrid& file) {
  std::string bare = lower_case(file.unit);
  std::erase_if(bare, [](char letter) { return letter == ' ' || letter == '.' || letter == '^'; });
  for (const std::string_view name : {"", "jy/pixel", "jy/pix", "jypixel-1", "jypix-1", "jy"}) {
    if (bare == name) return {};
  }
  if (bare.find("beam") != std::string::npos) {
    reject_input(file.path,
                 fmt::format("is in {}, and so has been convolved with a beam; name the model in "
                             "Jy/pixel, such as NAME-model.fits",
                             file.unit));
  }
  const std::string unit = standard_unit(file.unit.ends_with("pix") ? file.unit + "el" : file.unit);
  for (const char* name : {"Jy/pixel", "Jy"}) {
    if (const auto jy = unit_factor(unit, name)) return {*jy};
  }
  // To wcslib, a steradian is not a square radian.
  for (const char* name : {"Jy/sr", "Jy/rad2"}) {
    if (const auto jy = unit_factor(unit, name)) return {*jy, true};
  }
  reject_input(file.path, fmt::format("its BUNIT is '{}'; convert the pixels to Jy/pixel, and set "
                                      "BUNIT = 'JY/PIXEL'",
                                      file.unit));
}

}  // namespace

void check_flux_unit(const FitsGrid& file) {
  flux_unit(file);
}

void check_projection(const FitsGrid& file) {
  if (!file.sky || file.sky->doubts().projection.empty()) return;
  constexpr double tolerance_pixels = 0.01;
  const std::string& names = file.sky->doubts().projection;
  const auto zenithal = std::ranges::count_if(
      std::array{"'SIN'", "'TAN'", "'ARC'", "'STG'", "'ZEA'"},
      [&](const char* name) { return names.find(name) != std::string::npos; });
  // Two zenithal projections differ only by the cube of the radius.
  const double radius = std::sqrt(file.geometry.r_squared(0, 0));
  const double spread_rad =
      radius * radius / 2 *
      (zenithal == 2 ? radius : 1 + std::abs(std::tan(file.sky->reference().dec_rad)));
  if (spread_rad <= tolerance_pixels * file.geometry.scale_rad) return;
  reject_input(file.path,
               fmt::format("its axes have the projections {}, and that matters over this field; "
                           "name one for both, such as RA---SIN and DEC--SIN",
                           names));
}

void check_finished(const FitsPlanes& file) {
  if (!file.unfinished) return;
  reject_input(file.path,
               "is the model of a run that has not finished (UNFINISH = T); finish that run with "
               "--continue, or accept its model with --continue --niter 0");
}

HostImage read_fluxes(const FitsPlaneReader& file, const FitsPlane& plane) {
  const FitsGrid& grid = file.grid();
  const FluxUnit unit = flux_unit(grid);
  HostImage image = file.read(plane);
  if (unit.jy == 1 && !unit.per_steradian) return image;
  const double plain_area_sr = std::pow(grid.geometry.scale_rad, 2);
  for (int y = 0; y < grid.geometry.height; ++y) {
    for (int x = 0; x < grid.geometry.width; ++x) {
      double flux = unit.jy * image.at(x, y);
      if (flux != 0 && unit.per_steradian)
        flux *= grid.sky ? grid.sky->area_sr({1.0 * x, 1.0 * y}) : plain_area_sr;
      image.at(x, y) = static_cast<float>(flux);
      if (std::isfinite(image.at(x, y))) continue;
      reject_input(file.path(), "has a pixel that is too bright to store; check its BUNIT");
    }
  }
  return image;
}

}  // namespace uvsplat
