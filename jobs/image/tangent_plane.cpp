#include "jobs/image/tangent_plane.hpp"

#include <memory>
#include <span>
#include <vector>

#include <fmt/core.h>

#include "engine/clean/mask_planes.hpp"
#include "engine/core/celestial.hpp"
#include "engine/formats/fits/fits_planes.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/text/region_file.hpp"

namespace uvsplat {

TangentOffset tangent_offset(const DataOptions& options, const SkyDirection& phase_centre) {
  if (!options.keeps_tangent_plane || !options.shift) return {};
  const auto [l, m, n] = cosines_of(*options.shift, phase_centre);
  return {l, m};
}

ChunkStage phase_only_stage(const Rephasing& rephasing) {
  return [turn = rephasing_stage(rephasing)](std::span<SampleChunk> chunks, SampleCounts& counts) {
    const std::vector<Uvw> baselines_m = chunks.front().uvw_m;
    turn.apply(chunks, counts);
    for (SampleChunk& chunk : chunks) chunk.uvw_m = baselines_m;
  };
}

bool mask_fits_by_pixel(const ImagingOptions& options) {
  if (options.mask.empty()) return true;
  if (is_region_file(options.mask)) return false;
  const FitsPlaneReader file(options.mask);
  const ImageGeometry& own = file.grid().geometry;
  return file.plane_count() == 1 && own.width == options.width && own.height == options.height;
}

void take_mask_by_pixel(ImagingOptions& options) {
  if (options.mask.empty()) return;
  if (!mask_fits_by_pixel(options)) {
    reject_input(options.mask,
                 fmt::format("with --keep-tangent-plane a mask must be one plane of {} x {} "
                             "pixels; make it from such an image, or leave that option out",
                             options.width, options.height));
  }
  HostImage mask = MaskPlanes(options.mask).pixels({});
  mask.geometry = options.geometry();
  options.drawn_mask = std::make_shared<HostImage>(std::move(mask));
  options.mask.clear();
}

}  // namespace uvsplat
