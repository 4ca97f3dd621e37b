#include "compute/cpu/deconvolvers.hpp"
#include "compute/cpu/minor_cycle.hpp"

namespace uvsplat::cpu {
namespace {

struct BrightestRow {
  float magnitude = 0;
  PixelRow row{};
};

}  // namespace

MinorCycleResult run_hogbom(const CleanPlane& plane, const MinorCycleSettings& settings,
                            const RunContext& context) {
  HostImage& residual = on_host(plane.residual);
  const HostImage& psf = on_host(plane.psf);
  MinorCycle cycle(settings, on_host(plane.model), context);
  std::optional<Component> last;
  // A row is searched while subtracting has it in the cache.
  const auto subtract_and_search = [&](const PixelRow& row, BrightestRow& best) {
    if (last) subtract_from_row(residual, row, psf, *last);
    const float magnitude = pixel_kernels().magnitude(&residual.pixels[row.start], row.mask, row.x);
    if (magnitude > best.magnitude) best = {magnitude, row};
  };
  while (true) {
    const auto bands = scan_rows<BrightestRow>(psf.geometry, settings.mask, subtract_and_search);
    const auto& [magnitude, row] = *std::ranges::max_element(bands, {}, &BrightestRow::magnitude);
    if (const auto result = cycle.end_at(magnitude)) return *result;
    int x = row.x.begin;
    while (std::abs(residual.at(x, row.y)) != magnitude || !row.admits(x)) ++x;
    last = cycle.take(x, row.y, residual.at(x, row.y));
  }
}

}  // namespace uvsplat::cpu
