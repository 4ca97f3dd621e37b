#include "api/run_plan.hpp"

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "engine/visibilities/compress.hpp"

namespace uvsplat {
namespace {

/// Beside the planes' own: the search image, masks, copies to write, and a convolution's spectra.
constexpr int working_images = 4;
constexpr int convolving_images = 12;

double least_gridding_epsilon(double epsilon) {
  return epsilon < least_single_epsilon ? 0 : least_single_epsilon;
}

}  // namespace

int images_held(const ImagingOptions& options, std::size_t slices, bool multiscale) {
  const PlaneOptions& planes = options.planes;
  const auto products = static_cast<int>(options.data.selection.products.size());
  const int means = planes.channels_out > 1 ? (options.deconvolves() ? 3 : 1) * products + 1 : 0;
  // For each plane a beam and its inverse, and then a mask and the copies that they multiply.
  const int beams = options.has_effects() ? (2 * static_cast<int>(slices) + 2) * products + 2 : 0;
  if (!options.deconvolves()) return products + 1 + means + beams;
  // A residual, a model and the best model for each plane, and the PSFs.
  const int in_slice = 3 * products * planes.nterms + 2 * planes.nterms - 1;
  const bool convolves = multiscale || slices > 1 || planes.join_polarizations || planes.nterms > 1;
  return static_cast<int>(slices) * in_slice + means + beams + working_images +
         (convolves ? convolving_images : 0);
}

double check_memory(const SliceImagers& slices, int images, double held_bytes,
                    double budget_bytes) {
  const Imaging& imaging = slices.front()->imaging();
  const CostModel model = imaging.gridder->cost_model(*imaging.backend, imaging.epsilon);
  const auto products = static_cast<int>(slices.front()->products());
  // One slice works while the others rest.
  double resting = 0;
  double working = 0;
  std::uint64_t samples = 0;
  std::string need;
  for (const auto& slice : slices) {
    if (!slice->plan()) continue;
    const MethodPlan& method = slice->method();
    resting += method.resting_bytes;
    working = std::max(working, method.bytes - method.resting_bytes);
    samples += slice->plan()->extent.count;
    if (need.empty()) need = oversized_array(method.grid, model, *imaging.backend);
  }
  const double bytes =
      resting + working + images * static_cast<double>(sizeof(float) * imaging.geometry.pixels());
  if (bytes > imaging.backend->memory_bytes()) {
    need =
        fmt::format("about {} of memory, and {} has {}", format_bytes(bytes),
                    imaging.backend->device_name(), format_bytes(imaging.backend->memory_bytes()));
  }
  // The cost model counts these slices' own samples, and not those that wait their turn.
  const double host_bytes = std::max(held_bytes, imaging.gridder->uses_vulkan()
                                                     ? 0
                                                     : bytes + held_bytes -
                                                           static_cast<double>(samples) * products *
                                                               (sizeof(Complex) + sizeof(float)));
  if (need.empty() && host_bytes > budget_bytes) {
    need = fmt::format("about {} of memory, and --memory allows {}", format_bytes(host_bytes),
                       format_bytes(budget_bytes));
  }
  if (need.empty()) return bytes;
  throw ResourceError(
      fmt::format("{} x {} pixels from {} samples need {}; use a smaller --size, or {}",
                  imaging.geometry.width, imaging.geometry.height, samples, need,
                  slices.size() > 1 ? "join fewer channels" : "select less data"));
}

double gridding_epsilon(double epsilon, double error_so_far) {
  return std::max(epsilon - error_so_far, least_gridding_epsilon(epsilon));
}

double compress_slice(Slice& slice, const ImageGeometry& geometry, double epsilon,
                      ImagingReport& report, const RunContext& context) {
  const StageTimer timer(context, "compress");
  // At the least epsilon that floats reach, there is only the planner's margin to spend.
  const double share =
      std::clamp(epsilon - least_gridding_epsilon(epsilon), 0.15 * epsilon, 0.5 * epsilon);
  Compression merged = compress(std::move(slice.products.front()), geometry, share, context);
  context.notice(fmt::format("Compressed {} samples to {}, a ratio of {:.2f}", merged.before,
                             merged.after, merged.ratio()));
  slice.products.front() = std::move(merged.samples);
  report.compressed_samples = report.compressed_samples.value_or(0) + merged.after;
  return merged.error;
}

void report_plan(const SliceImager& slice, double epsilon, double error_so_far,
                 ImagingReport& report, const RunContext& context) {
  const GridderEntry& gridder = *slice.imaging().gridder;
  const ChosenMethod& method = slice.method();
  report.gridder = gridder.name;
  report.device = slice.imaging().backend->device_name();
  report.plan = *slice.plan();
  report.plan.epsilon = epsilon;
  report.plan.predicted_error += error_so_far;
  report.method = {gridder.has_kernel ? name_of(method.w) : "",
                   method.beam == BeamMethod::automatic ? "" : name_of(method.beam),
                   method.description, method.kernel_bytes, method.widest_kernel};
  context.notice(
      fmt::format("Gridding ({}) on {}: {}", gridder.name, report.device, method.description));
  if (method.w == WMethod::none) {
    context.warning(fmt::format(
        "--w-method none leaves out the w-term, which puts an error of {:.2g} into a source at the "
        "image's corner{}",
        report.plan.predicted_error,
        report.plan.predicted_error > epsilon ? "; leave the option out to meet --epsilon" : ""));
    return;
  }
  if (report.plan.promised_error() <= epsilon) return;
  context.notice(fmt::format("With this kernel the error may reach {:.1e}, in place of --epsilon",
                             report.plan.promised_error()));
}

}  // namespace uvsplat
