#include "engine/sky/facets/facets.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

/// Of the area within an outline, or its first corner if it has none.
Point centroid_of(std::span<const Point> corners) {
  const Point origin = corners.front();
  double area = 0;
  Point moment;
  for (std::size_t i = 2; i < corners.size(); ++i) {
    const Point a{corners[i - 1].x - origin.x, corners[i - 1].y - origin.y};
    const Point b{corners[i].x - origin.x, corners[i].y - origin.y};
    const double own = a.x * b.y - a.y * b.x;
    area += own;
    moment = {moment.x + own * (a.x + b.x) / 3, moment.y + own * (a.y + b.y) / 3};
  }
  const Point centroid{origin.x + moment.x / area, origin.y + moment.y / area};
  return std::hypot(centroid.x, centroid.y) < 1 ? centroid : origin;
}

}  // namespace

Facets::Facets(const FacetOptions& options, std::shared_ptr<const StationBeams> beams,
               const Instrument& instrument, const Observation& observation,
               const RunContext& context)
    : options_(options),
      centre_(observation.phase_centre),
      circular_feeds_(instrument.circular_feeds),
      samplings_(instrument.samplings) {
  const std::vector<FacetOutline> outlines = read_facets(options.regions, centre_);
  if (outlines.size() > FacetLayout::max_facets) {
    reject_input(options.regions, fmt::format("has {} facets, and the limit is {}; join some",
                                              outlines.size(), FacetLayout::max_facets));
  }
  for (const FacetOutline& outline : outlines) {
    std::vector<Point>& corners = outlines_.emplace_back();
    for (const SkyDirection& corner : outline.corners) {
      const DirectionCosines place = cosines_of(corner, centre_);
      if (place.n < 0)
        reject_input(
            outline.place,
            "a corner is over 90 degrees from the image's centre; give the facets of this field");
      corners.push_back({place.l, place.m});
    }
    const Point middle = centroid_of(corners);
    directions_.push_back(outline.direction.value_or(direction_at(middle.x, middle.y, centre_)));
  }
  require(
      !options.smearing || !samplings_.empty(),
      "these data do not say how they were averaged; leave out --apply-time-frequency-smearing");
  select(outlines);
  if (!options.solutions.empty())
    gains_ = std::make_unique<FacetGains>(options, directions_, instrument, context);
  if (beams)
    beams_ = std::make_unique<FacetBeams>(std::move(beams), directions_, options.scalar_beam);
}

void Facets::select(const std::vector<FacetOutline>& outlines) {
  std::vector<std::string> names;
  for (const FacetOutline& outline : outlines) {
    if (!outline.name.empty()) names.push_back(outline.name);
    is_selected_.push_back(options_.selected.empty() ||
                           std::ranges::count(options_.selected, outline.name) > 0);
  }
  for (const std::string& wanted : options_.selected) {
    if (std::ranges::count(names, wanted) > 0) continue;
    reject_input(options_.regions,
                 fmt::format("has no facet '{}'; {}", printable(wanted),
                             names.empty() ? "label its polygons with # text=NAME"
                                           : printable(fmt::format("choose among {}",
                                                                   fmt::join(names, ", ")))));
  }
}

void Facets::lay_out(const ImageGeometry& geometry, const RunContext& context) {
  std::vector<std::vector<Point>> in_pixels = outlines_;
  for (std::vector<Point>& corners : in_pixels) {
    for (Point& corner : corners)
      corner = {geometry.centre_x() - corner.x / geometry.scale_rad,
                geometry.centre_y() + corner.y / geometry.scale_rad};
  }
  layout_ = std::make_unique<FacetLayout>(in_pixels, geometry);
  in_image_.clear();
  for (std::size_t facet = 0; facet < outlines_.size(); ++facet) {
    if (!is_selected_[facet]) layout_->remove(facet);
    if (layout_->pixels_of(facet) > 0) in_image_.push_back(facet);
  }
  const std::string file = options_.regions.string();
  if (in_image_.empty())
    reject_input(
        file, fmt::format(
                  "no {}facet lies in the image; give the facets of this field, or a larger image",
                  options_.selected.empty() ? "" : "selected "));
  const auto per_cent = [&](std::size_t pixels) {
    return 100 * static_cast<double>(pixels) / static_cast<double>(geometry.pixels());
  };
  if (const std::size_t pixels = layout_->overlapping_pixels(); pixels > 0) {
    context.warning(fmt::format(
        "{}: facets overlap on {:.2g} % of the image, where the first in the file counts", file,
        per_cent(pixels)));
  }
  if (const std::size_t pixels = layout_->uncovered_pixels(); pixels > 0) {
    context.warning(fmt::format(
        "{}: facets leave {:.3g} % of the image uncovered, which is neither imaged nor predicted",
        file, per_cent(pixels)));
  }
}

std::optional<std::size_t> Facets::facet_at(double l, double m) const {
  if (layout_) {
    const ImageGeometry& geometry = layout_->geometry();
    return layout_->owner(
        geometry.centre_x() - static_cast<int>(std::lround(l / geometry.scale_rad)),
        geometry.centre_y() + static_cast<int>(std::lround(m / geometry.scale_rad)));
  }
  for (std::size_t facet = 0; facet < outlines_.size(); ++facet) {
    if (winding_number(outlines_[facet], {l, m}) % 2 != 0)
      return is_selected_[facet] ? std::optional(facet) : std::nullopt;
  }
  return {};
}

int Facets::elements() const {
  return beams_ && !beams_->is_scalar() ? 4 : gains_ ? gains_->elements() : 1;
}

MuellerElement Facets::element(Product samples, Product sky) const {
  const auto is_parallel = [&](Product product) {
    return coherency_of(product, circular_feeds_)[1] == 0.0;
  };
  const bool may_leak = mixes_stokes() && (options_.leakage == FacetLeakage::all ||
                                           (is_parallel(samples) && is_parallel(sky)));
  if (samples != sky && !may_leak) return {};
  if (elements() == 1) return {{{0, 0, 1}}};
  MuellerElement element = mueller_element(samples, sky, circular_feeds_);
  if (elements() == 2) {
    std::erase_if(element.terms, [](const MuellerElement::Term& term) {
      return term.first % 3 != 0 || term.second % 3 != 0;
    });
  }
  return element;
}

}  // namespace uvsplat
