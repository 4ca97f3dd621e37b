#include "engine/sim/sky.hpp"

#include <cmath>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/io/fits_image.hpp"
#include "engine/sim/builtins.hpp"
#include "engine/sim/text_lines.hpp"

namespace uvsplat {
namespace {

/// A pipe is taken for text, because looking would consume it.
bool is_fits(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(9, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "SIMPLE  =" || start.starts_with("\x1f\x8b");
}

void check_model_image(const FitsImage& fits, const std::string& path, const RunContext& context) {
  if (fits.image.geometry.scale_rad <= 0) {
    throw InputError(fmt::format("{} gives no pixel scale; add CDELT1 and CDELT2", path));
  }
  const std::string unit = lower_case(trimmed(fits.unit));
  if (unit.empty()) {
    context.notice(fmt::format("{} has no BUNIT, so its pixels are taken as Jy/pixel", path));
  } else if (unit != "jy" && !unit.starts_with("jy/pix") && !unit.starts_with("jy pix")) {
    throw InputError(fmt::format("{} is in {}, and a sky must be in Jy/pixel; give a model image",
                                 path, printable(fits.unit)));
  }
}

Sky read_image_sky(const std::string& path, const RunContext& context) {
  const FitsImage fits = read_fits_image(path);
  check_model_image(fits, path, context);
  const ImageGeometry& geometry = fits.image.geometry;
  Sky sky{.centre = fits.direction};
  for (int y = 0; y < geometry.height; ++y) {
    for (int x = 0; x < geometry.width; ++x) {
      const double flux = fits.image.at(x, y);
      const double l = (fits.reference_x - x) * geometry.scale_rad;
      const double m = (y - fits.reference_y) * geometry.scale_rad;
      if (flux != 0 && std::isfinite(flux) && l * l + m * m < 1)
        sky.components.push_back({l, m, flux});
    }
  }
  if (sky.components.empty()) context.warning(fmt::format("{} holds no flux", path));
  return sky;
}

}  // namespace

Sky load_sky(const std::string& name, const RunContext& context) {
  if (const BuiltinSky* builtin = find_builtin_sky(name)) {
    return {std::string(builtin->name), parse_components(*builtin->text, name, context)};
  }
  Sky sky = is_fits(name)
                ? read_image_sky(name, context)
                : Sky{.components = parse_components(read_text_file(name), name, context)};
  sky.name = printable(std::filesystem::path(name).stem().string());
  return sky;
}

}  // namespace uvsplat
