#include "jobs/image/planes/slice_checks.hpp"

#include <fmt/core.h>

#include "jobs/image/effects.hpp"
#include "jobs/image/ranks/shared_images.hpp"

namespace uvsplat {
namespace {

/// The adjoint of the measurement equation, before its noise was made flat.
HostImage unflattened(HostImage dirty, const Flattening& flattening, Backend& backend) {
  const HostImage screen = backend.download(*flattening.screen);
  for (std::size_t i = 0; i < dirty.pixels.size(); ++i) {
    if (screen.pixels[i] > 0)
      dirty.pixels[i] /= static_cast<float>(screen.pixels[i] * flattening.adjoint_factor);
  }
  return dirty;
}

/// Adds the samples of every product that sees the sky of `sky`.
void add_through_effects(const SliceImager& slice, const std::vector<SampleSet>& part,
                         std::size_t sky, DirectPixels& pixels, const RunContext& context) {
  const Imaging& imaging = slice.imaging();
  const bool leaks =
      imaging.effects->mixes_stokes() && std::ranges::all_of(imaging.products, is_stokes);
  for (std::size_t product = 0; product < part.size(); ++product) {
    if ((product != sky && !leaks) || total_weight(part[product]) == 0) continue;
    OperatorRequest request;
    request.geometry = imaging.geometry;
    request.samples = {&part[product]};
    request.products = {imaging.products[product]};
    imaging.effects->add_to(request);
    pixels.add(part[product], slice.weight(product), context,
               [&](const SampleChunk& chunk, double l, double m) {
                 return probe::SkyResponse(request, 0, imaging.products[sky], {l, m}).weigh(chunk);
               });
  }
}

}  // namespace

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
  const bool has_effects = slice.imaging().effects != nullptr;
  for (std::size_t product = 0; product < slice.products(); ++product) {
    if (slice.is_blank(product)) continue;
    broadcast(team, backend, slice.residual(product));
    HostImage copy;
    if (has_effects)
      copy = unflattened(backend.download(slice.residual(product)), slice.flattening(product),
                         backend);
    const HostImage& dirty = has_effects ? copy : backend.view(slice.residual(product), copy);
    const ProductSummary& summary = samples.summaries[product];
    DirectPixels pixels(dirty, summary.extent.count * (has_effects ? response_cost : 1));
    samples.for_each_part(
        [&](const std::vector<SampleSet>& part) {
          if (has_effects) return add_through_effects(slice, part, product, pixels, context);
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
