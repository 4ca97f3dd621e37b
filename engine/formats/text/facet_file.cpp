#include "engine/formats/text/facet_file.hpp"

#include <utility>

#include "engine/core/frames.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/text/region_file.hpp"

namespace uvsplat {

std::vector<FacetOutline> read_facets(const std::filesystem::path& path,
                                      const SkyDirection& image) {
  std::vector<FacetOutline> facets;
  for (const Region& region : read_regions(path, "fk5")) {
    const bool is_point = region.shape == Region::Shape::point;
    if ((!is_point && region.shape != Region::Shape::polygon) || region.excludes)
      reject_input(region.place,
                   "a facet is a polygon, and its direction a point; remove this shape");
    const FrameConversion to_image(region.frame.value_or(image), image);
    std::vector<SkyDirection> positions;
    for (const auto& [first, second] : region.positions) {
      if (first.in_pixels)
        reject_input(region.place, "facets must be on the sky, not in pixels; save them in fk5");
      positions.push_back(to_image({first.number, second.number}));
    }
    if (!is_point) {
      facets.push_back({region.place, region.label, std::move(positions)});
      continue;
    }
    if (facets.empty())
      reject_input(region.place, "this point comes before any polygon; put it after its facet");
    // Rapthor's files can repeat a point. All the points after all the polygons are another matter.
    if (facets.back().direction && facets.size() > 1 && !facets[facets.size() - 2].direction) {
      reject_input(region.place,
                   "this is a second point after one polygon, and the polygon before has none; put "
                   "each point right after its own polygon");
    }
    facets.back().direction = positions.front();
    if (!region.label.empty()) facets.back().name = region.label;
  }
  return facets;
}

}  // namespace uvsplat
