#include "engine/formats/fits/sky_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <utility>

#include <wcs.h>

#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {

Point Orientation::from_file(Point pixel) const {
  if (transposed) std::swap(pixel.x, pixel.y);
  return {flip_x ? width - 1 - pixel.x : pixel.x, flip_y ? height - 1 - pixel.y : pixel.y};
}

Point Orientation::to_file(Point pixel) const {
  pixel = {flip_x ? width - 1 - pixel.x : pixel.x, flip_y ? height - 1 - pixel.y : pixel.y};
  return transposed ? Point{pixel.y, pixel.x} : pixel;
}

struct SkyMap::Projection {
  std::filesystem::path path;
  std::shared_ptr<wcsprm> wcs;
  SkyDirection reference;  ///< In the file's own frame.
  std::mutex in_use;       ///< wcslib keeps scratch values and errors in the wcsprm.
};

SkyMap::SkyMap(std::filesystem::path path, std::shared_ptr<wcsprm> wcs, SkyDirection frame,
               Doubts doubts)
    : projection_(std::make_shared<Projection>()),
      reference_(std::move(frame)),
      from_file_(reference_, reference_),
      to_file_(from_file_),
      doubts_(std::move(doubts)) {
  reference_.ra_rad = wcs->crval[wcs->lng] * degree_rad;
  reference_.dec_rad = wcs->crval[wcs->lat] * degree_rad;
  projection_->path = std::move(path);
  projection_->wcs = std::move(wcs);
  projection_->reference = reference_;
}

Point SkyMap::reference_pixel() const {
  const wcsprm& wcs = *projection_->wcs;
  return order_.from_file({wcs.crpix[0] - 1, wcs.crpix[1] - 1});
}

double SkyMap::scale_rad() const {
  const wcsprm& wcs = *projection_->wcs;
  const auto step_deg = [&](int axis) {
    return std::hypot(wcs.cdelt[0] * wcs.pc[axis], wcs.cdelt[1] * wcs.pc[2 + axis]);
  };
  return std::min(step_deg(0), step_deg(1)) * degree_rad;
}

std::optional<SkyDirection> SkyMap::direction_at(Point pixel) const {
  const auto [x, y] = order_.to_file(pixel);
  const std::array place{x + 1, y + 1};
  std::array<double, 2> plane{};
  std::array<double, 2> world{};
  double phi = 0;
  double theta = 0;
  int invalid = 0;
  wcsprm& wcs = *projection_->wcs;
  const std::scoped_lock lock(projection_->in_use);
  if (wcsp2s(&wcs, 1, 2, place.data(), plane.data(), &phi, &theta, world.data(), &invalid) != 0 ||
      !std::isfinite(world[0] + world[1])) {
    return {};
  }
  return from_file_({world.at(wcs.lng) * degree_rad, world.at(wcs.lat) * degree_rad});
}

std::optional<Point> SkyMap::pixel_at(const SkyDirection& direction) const {
  wcsprm& wcs = *projection_->wcs;
  const std::scoped_lock lock(projection_->in_use);
  const SkyDirection own = to_file_(direction);
  std::array<double, 2> world{};
  world.at(wcs.lng) = own.ra_rad / degree_rad;
  world.at(wcs.lat) = own.dec_rad / degree_rad;
  std::array<double, 2> plane{};
  std::array<double, 2> place{};
  double phi = 0;
  double theta = 0;
  int invalid = 0;
  if (wcss2p(&wcs, 1, 2, world.data(), &phi, &theta, plane.data(), place.data(), &invalid) != 0 ||
      !std::isfinite(place[0] + place[1])) {
    return {};
  }
  return order_.from_file({place[0] - 1, place[1] - 1});
}

double SkyMap::area_sr(Point pixel) const {
  const std::optional<SkyDirection> middle = direction_at(pixel);
  if (!middle) return 0;
  // A pixel on the projection's rim ends at its own middle.
  const auto across = [&](double x, double y) {
    const auto [l1, m1, n1] =
        cosines_of(direction_at({pixel.x + x, pixel.y + y}).value_or(*middle), *middle);
    const auto [l0, m0, n0] =
        cosines_of(direction_at({pixel.x - x, pixel.y - y}).value_or(*middle), *middle);
    return Point{l1 - l0, m1 - m0};
  };
  const Point a = across(0.5, 0);
  const Point b = across(0, 0.5);
  return std::abs(a.x * b.y - a.y * b.x);
}

Orientation SkyMap::upright_order(int width, int height) const {
  const SkyMap own = reordered({});
  const Point start = own.reference_pixel();
  const auto step = [&](double x, double y) {
    const auto next = own.direction_at({start.x + x, start.y + y});
    return next ? cosines_of(*next, reference_) : DirectionCosines{-x, y};
  };
  DirectionCosines along_x = step(1, 0);
  DirectionCosines along_y = step(0, 1);
  const bool transposed = std::abs(along_x.m * along_y.l) > std::abs(along_x.l * along_y.m);
  if (transposed) {
    std::swap(along_x, along_y);
    std::swap(width, height);
  }
  return {width, height, transposed, along_x.l > 0, along_y.m < 0};
}

SkyMap SkyMap::reordered(const Orientation& order) const {
  SkyMap map = *this;
  map.order_ = order;
  return map;
}

SkyMap SkyMap::in_frame_of(const SkyDirection& other) const {
  SkyMap map = *this;
  const SkyDirection& own = doubts_.frame && is_equatorial(other) ? other : projection_->reference;
  try {
    map.from_file_ = FrameConversion(own, other);
    map.to_file_ = FrameConversion(other, own);
  } catch (const InputError& error) {
    reject_input(projection_->path, error.what());
  }
  map.reference_ = map.from_file_(projection_->reference);
  return map;
}

}  // namespace uvsplat
