#include <algorithm>
#include <cmath>

#include "compute/methods/projection/projection_planner.hpp"

namespace uvsplat::projection {
namespace {

/// All the kernels that the samples are likely to need.
struct Tables {
  double sets = 0;
  double bytes = 0;
  double points = 0;  ///< Of the transforms that make them.
};

Tables estimate_tables(const ProjectionPlan& plan, const ProjectionRequest& request) {
  const auto samples = static_cast<double>(request.extent.count);
  const double patterns = std::clamp<double>(request.patterns, 1, samples);
  // Few samples leave most slabs empty.
  const double filled = 1 - std::exp(-samples / (patterns * plan.slabs));
  const int step = plan.slabs / 64 + 1;
  Tables tables;
  for (int slab = plan.slabs - 1, last_width = 0; slab >= 0; slab -= step) {
    const int width = plan.width(slab, request.reach_wavelengths);
    const double slabs = std::min(step, slab + 1) * filled;
    const double plane_bytes = plan.plane_bytes(width);
    const double sets =
        std::min(slabs, (width == last_width ? 0 : 1) + slabs * plane_bytes / plan.max_set_bytes);
    const double bytes = patterns * (slabs + sets * (plan.planes_per_slab() - 1)) * plane_bytes;
    tables.sets += patterns * sets;
    tables.bytes += bytes;
    tables.points += bytes / sizeof(Complex) * plan.period() / width;
    last_width = width;
  }
  return tables;
}

/// Of gridding all the samples onto one plane each.
double gridding_cost(const PricedPlan& priced, double sets, const ConvolverModel& convolver) {
  const ImagingPlan grid = widened(priced.plan);
  const auto samples = static_cast<double>(grid.extent.count);
  // A set's samples cover about half of the cells that all of them span.
  const double groups = sets * grid.planes.slabs;
  const double cells = grid.span_u() * grid.span_v() / 2;
  const double tile = std::pow(convolver.tile_cells, 2);
  const double batches = std::min(groups * (1 + cells / tile), samples);
  const double flushed = std::min(groups * cells, samples * tile / 8);
  // Without a second plane of w, a look-up reads half as much.
  const double tap = convolver.tap * (priced.plan.planes_per_slab() == 2 ? 1 : 0.7);
  return samples * (priced.mean_taps * tap + convolver.sample) + batches * convolver.batch +
         flushed * convolver.flushed_cell;
}

}  // namespace

PricedPlan price(const ProjectionPlan& plan, const ProjectionRequest& request,
                 const CostModel& transform, const ConvolverModel& convolver) {
  PricedPlan priced{plan};
  for (const double w : request.typical_w)
    priced.mean_taps += std::pow(plan.width(plan.slab_of(w), request.reach_wavelengths), 2);
  priced.mean_taps /= static_cast<double>(request.typical_w.size());

  const Tables tables = estimate_tables(plan, request);
  priced.kernel_bytes = std::clamp(tables.bytes, plan.slab_bytes(), request.kernel_memory_bytes);
  const double making = tables.bytes / sizeof(Complex) * convolver.table_entry +
                        tables.points * convolver.table_point + tables.sets * convolver.set;
  const double cached = std::min(priced.kernel_bytes / tables.bytes, 1.0) * making;

  const ImagingPlan bare = without_samples(widened(plan));
  priced.cost = transform.cost(bare) + bare.planes.count() * (making - cached) +
                bare.planes.touched * gridding_cost(priced, tables.sets, convolver);
  priced.setup_cost =
      convolver.start + static_cast<double>(request.extent.count) * convolver.sorted_sample;
  // Operators that take turns make their kernels anew.
  const bool keeps_cache = request.samples.size() == 1;
  (keeps_cache ? priced.setup_cost : priced.cost) += cached;
  return priced;
}

}  // namespace uvsplat::projection
