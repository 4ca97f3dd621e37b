#include "jobs/image/run_plan.hpp"

#include <fmt/core.h>

#include "engine/samples/compress.hpp"

namespace uvsplat {
namespace {

std::string describe_planes(const MethodPlan& method) {
  const WPlanes& planes = method.grid.planes;
  if (method.stack == Stack::towers) return fmt::format("up to {} in each tower", planes.count());
  std::string text =
      fmt::format("{}, of which a sample touches {}", planes.count(), planes.touched);
  if (method.stack == Stack::enlarged) {
    text += fmt::format(", summed on {} x {} pixels", method.grid.geometry.width,
                        method.grid.geometry.height);
  }
  return text;
}

}  // namespace
namespace {

double min_gridding_epsilon(double epsilon) {
  return epsilon < min_single_epsilon ? 0 : min_single_epsilon;
}

}  // namespace

double gridding_epsilon(double epsilon, double error_so_far) {
  return std::max(epsilon - error_so_far, min_gridding_epsilon(epsilon));
}

double compress_slice(Slice& slice, const ImageGeometry& geometry, double epsilon,
                      ImagingReport& report, const RunContext& context, Team& team) {
  const StageTimer timer(context, "compress");
  // At the least epsilon that floats reach, there is only the planner's margin to spend.
  const double share =
      std::clamp(epsilon - min_gridding_epsilon(epsilon), 0.15 * epsilon, 0.5 * epsilon);
  const auto cache = slice.cache ? std::make_shared<SampleCache>(slice.cache->file(), 1) : nullptr;
  double error = 0;
  const auto merge = [&](std::vector<SampleSet>& part) {
    Compression merged = compress(std::move(part.front()), geometry, share, context);
    part.front() = std::move(merged.samples);
    error = std::max(error, merged.error);
    if (cache) cache->append(part);
  };
  slice.work_on_parts(merge, context, false);
  slice.cache = cache;
  const std::uint64_t before = slice.summaries.front().extent.count;
  summarise(slice, context, team);
  const std::uint64_t after = slice.summaries.front().extent.count;
  context.notice(fmt::format("Compressed {} samples to {}, a ratio of {:.2f}", before, after,
                             static_cast<double>(before) / static_cast<double>(after)));
  report.compressed_samples = report.compressed_samples.value_or(0) + after;
  return error;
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
                   method.description,
                   method.kernel_bytes,
                   method.widest_kernel,
                   method.grid.padding(),
                   describe_planes(method)};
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
  // Screens that are too rough have their own warning.
  if (report.plan.promised_error() <= epsilon || !slice.imaging().kernel.by_hand()) return;
  context.notice(fmt::format("With this kernel the error may reach {:.1e}, in place of --epsilon",
                             report.plan.promised_error()));
}

}  // namespace uvsplat
