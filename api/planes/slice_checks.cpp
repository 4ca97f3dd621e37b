#include "api/planes/slice_checks.hpp"

#include <fmt/core.h>

#include "api/ranks/shared_images.hpp"

namespace uvsplat {

int check_dirty_images(const SliceImager& slice, const std::string& origin) {
  int blank = 0;
  for (std::size_t product = 0; product < slice.products(); ++product) {
    if (slice.is_blank(product)) {
      ++blank;
    } else if (slice.imaging().backend->statistics(slice.residual(product)).non_finite_pixels > 0) {
      throw InputError(
          fmt::format("{}: some visibilities are too large for a 32-bit image; flag them", origin));
    }
  }
  return blank;
}

void verify_slice(const SliceImager& slice, const Slice& samples, ImagingReport& report,
                  const RunContext& context, Team& team) {
  const StageTimer timer(context, "verify");
  Backend& backend = *slice.imaging().backend;
  for (std::size_t product = 0; product < slice.products(); ++product) {
    if (slice.is_blank(product)) continue;
    broadcast(team, backend, slice.residual(product));
    HostImage copy;
    const HostImage& dirty = backend.view(slice.residual(product), copy);
    const ProductSummary& summary = samples.summaries[product];
    DirectPixels pixels(dirty, summary.extent.count);
    samples.for_each_part(
        [&](const std::vector<SampleSet>& part) {
          pixels.add(part[product], summary.weight, context);
        },
        context);
    team.sum(pixels.sums());
    const Verification found = pixels.check(dirty);
    if (!report.keep_worst(found) || found.error <= report.plan.promised_error()) continue;
    context.warning(fmt::format(
        "the dirty image is off by {:.2g}, more than --epsilon; a bright source outside the "
        "field can do this, and a smaller --epsilon cures it",
        found.error));
  }
}

}  // namespace uvsplat
