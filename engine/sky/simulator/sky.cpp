#include "engine/sky/simulator/sky.hpp"

#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <set>

#include <fmt/core.h>

#include "engine/core/celestial.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/fits/fits_flux.hpp"
#include "engine/formats/fits/sky_regrid.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/text/text_file.hpp"
#include "engine/sky/simulator/builtins.hpp"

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

void check_model_image(const FitsPlanes& file, const RunContext& context) {
  if (file.geometry.scale_rad <= 0)
    reject_input(file.path, "gives no pixel scale; add CDELT1 and CDELT2");
  if (file.unit.empty()) {
    context.notice(
        fmt::format("{} has no BUNIT, so its pixels are taken as Jy/pixel", file.path.string()));
  }
  check_flux_unit(file);
  check_projection(file);
  check_finished(file);
  std::set<Product> products;
  for (const FitsPlane& plane : file.planes) {
    if (products.insert(plane.product).second && plane.term.value_or(0) == 0) continue;
    reject_input(file.path,
                 "is a cube of several frequencies or a higher Taylor term, and a sky image has a "
                 "flat spectrum; extract one plane, or simulate any sky and run uvsplat predict");
  }
}

/// A lone parallel hand stands for an unpolarised sky.
double SkyComponent::* stokes_of(const FitsPlanes& file, Product product) {
  constexpr std::array stokes{&SkyComponent::flux_jy, &SkyComponent::q_jy, &SkyComponent::u_jy,
                              &SkyComponent::v_jy};
  if (is_stokes(product)) return stokes.at(static_cast<std::size_t>(product));
  const std::string_view name = name_of(product);
  if (file.planes.size() == 1 && name[0] == name[1]) return stokes[0];
  reject_input(file.path, fmt::format("holds {}; give the sky as Stokes parameters", name));
}

/// Where the pixels of a file lie, about the J2000 position of its reference.
class PixelPlaces {
 public:
  explicit PixelPlaces(const FitsGrid& file) : file_(file) {
    if (!file.sky) return;
    const SkyMap sky = file.sky->in_frame_of({});
    centre_ = sky.reference();
    constexpr double tolerance_pixels = 1e-7;
    if (misfit_pixels(sky, own_grid(sky, file.geometry)) <= tolerance_pixels) return;
    map_ = sky;
    // The reference of a cutout from a survey may be anywhere.
    const Bounds image{{-0.5, -0.5}, {file.geometry.width - 0.5, file.geometry.height - 0.5}};
    if (!image.contains(file.reference)) centre_ = middle_of(sky, file.geometry);
  }

  const std::optional<SkyDirection>& centre() const { return centre_; }

  /// Its l and m; nothing for a pixel that is not on the sky.
  std::optional<Point> at(int x, int y) const {
    if (!map_ || !centre_) {
      const Point place{(file_.reference.x - x) * file_.geometry.scale_rad,
                        (y - file_.reference.y) * file_.geometry.scale_rad};
      return std::hypot(place.x, place.y) < 1 ? std::optional(place) : std::nullopt;
    }
    const std::optional<SkyDirection> direction = map_->direction_at({1.0 * x, 1.0 * y});
    if (!direction) return {};
    const auto [l, m, n] = cosines_of(*direction, *centre_);
    if (n > 0) return Point{l, m};
    reject_input(file_.path,
                 "has flux more than 90 degrees from its centre; cut it down to one hemisphere");
  }

 private:
  const FitsGrid& file_;
  std::optional<SkyDirection> centre_;
  std::optional<SkyMap> map_;  ///< Unless it is upright, in the SIN projection.
};

Sky read_image_sky(const std::string& path, const RunContext& context) {
  const FitsPlaneReader reader(path);
  const FitsPlanes file = reader.list();
  check_model_image(file, context);
  std::vector<std::pair<double SkyComponent::*, HostImage>> planes;
  planes.reserve(file.planes.size());
  for (const FitsPlane& plane : file.planes)
    planes.emplace_back(stokes_of(file, plane.product), read_fluxes(reader, plane));
  const PixelPlaces places(file);
  Sky sky{.centre = places.centre()};
  for (int y = 0; y < file.geometry.height; ++y) {
    for (int x = 0; x < file.geometry.width; ++x) {
      SkyComponent point;
      for (const auto& [stokes, image] : planes) point.*stokes = image.at(x, y);
      const auto place = point.flux_jy != 0 || point.polarised() ? places.at(x, y) : std::nullopt;
      if (!place) continue;
      std::tie(point.l, point.m) = std::pair(place->x, place->y);
      sky.components.push_back(point);
    }
  }
  if (sky.components.empty()) context.warning(fmt::format("{} holds no flux", path));
  return sky;
}

}  // namespace

Sky load_sky(const std::string& name, const RunContext& context) {
  if (const Builtin* builtin = find_builtin_sky(name)) {
    Sky sky{std::string(builtin->name), parse_components(*builtin->text, name, context)};
    if (sky.name == rotating_disc_name) sky.lines = rotating_disc();
    return sky;
  }
  Sky sky = is_fits(name)
                ? read_image_sky(name, context)
                : Sky{.components = parse_components(read_text_file(name), name, context)};
  sky.name = printable(std::filesystem::path(name).stem().string());
  return sky;
}

}  // namespace uvsplat
