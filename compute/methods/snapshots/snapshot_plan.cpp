#include "compute/methods/snapshots/snapshot_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "compute/methods/snapshots/reprojection.hpp"
#include "engine/core/error.hpp"
#include "engine/ops/kernels/kernel_tuning.hpp"

namespace uvsplat {
namespace {

constexpr int max_terms = 64;
/// The samples of a larger one might span more tiles than a device's gridder sorts.
constexpr int max_canvas_side = 131072;
constexpr double nominal_step_rad = 1e-7;
constexpr std::size_t surveyed_rows = 20000;
/// Nanoseconds on the host, for each term: of a pixel's reprojection, and of a sample's factor.
constexpr double pixel_ns = 14;
constexpr double sample_ns = 5;
/// And once, to copy a sample out and sort it.
constexpr double preparing_ns = 25;

/// At its highest frequency.
struct Row {
  double time_s;
  Uvw uvw;
};

/// An even share of the rows that keep a sample, by time.
std::vector<Row> survey(const SampleSet& samples) {
  std::size_t total = 0;
  for (const SampleChunk& chunk : samples) total += chunk.rows();
  // The golden ratio keeps in step with no number of baselines.
  const double stride = std::max(static_cast<double>(total) / surveyed_rows, 1.0);
  std::vector<Row> rows;
  for (const SampleChunk& chunk : samples) {
    const double scale = std::ranges::max(chunk.inverse_wavelengths());
    for (double start = 0; start < static_cast<double>(chunk.rows()); start += stride) {
      const double jitter = std::fmod(start / stride * std::numbers::phi, 1.0) * (stride - 1);
      const std::size_t row = std::min(static_cast<std::size_t>(start + jitter), chunk.rows() - 1);
      const auto weights =
          std::span(chunk.weight).subspan(row * chunk.channels(), chunk.channels());
      if (std::ranges::max(weights) == 0) continue;
      const auto [u, v, w] = chunk.uvw_m[row];
      rows.push_back({chunk.time_s[row], {u * scale, v * scale, w * scale}});
    }
  }
  std::ranges::sort(rows, {}, &Row::time_s);
  return rows;
}

/// By least squares. The ridge settles the slope across a straight array.
Snapshot fit_plane(std::span<const Row> rows, double max_slope) {
  double uu = 0;
  double uv = 0;
  double vv = 0;
  double uw = 0;
  double vw = 0;
  for (const Row& row : rows) {
    const auto [u, v, w] = row.uvw;
    std::tie(uu, uv, vv) = std::tuple(uu + u * u, uv + u * v, vv + v * v);
    std::tie(uw, vw) = std::pair(uw + u * w, vw + v * w);
  }
  const double ridge = 1e-9 * (uu + vv) + 1e-30;
  const double determinant = (uu + ridge) * (vv + ridge) - uv * uv;
  const double a = ((vv + ridge) * uw - uv * vw) / determinant;
  const double b = ((uu + ridge) * vw - uv * uw) / determinant;
  const double shrink = std::max({1.0, std::abs(a) / max_slope, std::abs(b) / max_slope});
  return {rows.front().time_s, a / shrink, b / shrink};
}

/// Cuts the rows into about `count` snapshots. Returns their terms in all, or 0 for too many.
int cut(std::span<const Row> rows, std::size_t count, SnapshotPlan& plan) {
  const ImageGeometry& geometry = plan.geometry;
  // A steeper plane would more than double the canvas.
  const double max_slope = std::max(geometry.width, geometry.height) * geometry.scale_rad /
                           (-2 * plan.n_centre + 1e-300);
  plan.snapshots.clear();
  plan.max_terms = 0;
  int total = 0;
  for (std::size_t left = count; !rows.empty(); --left) {
    const double last_s = rows[(rows.size() - 1) / left].time_s;
    const std::span own(rows.begin(), std::ranges::upper_bound(rows, last_s, {}, &Row::time_s));
    const Snapshot& snapshot = plan.snapshots.emplace_back(fit_plane(own, max_slope));
    double residual = 0;
    for (const Row& row : own)
      residual = std::max(residual, std::abs(snapshot.residual_w(row.uvw)));
    const int terms = plan.terms_for(residual);
    plan.max_terms = std::max(plan.max_terms, terms);
    total += terms;
    rows = rows.subspan(own.size());
  }
  if (plan.snapshots.empty()) {
    plan.snapshots.emplace_back();
    total = plan.max_terms = 1;
  }
  return plan.max_terms > max_terms ? 0 : total;
}

ImageGeometry canvas_for(const SnapshotPlan& plan) {
  double a = 0;
  double b = 0;
  for (const Snapshot& snapshot : plan.snapshots)
    std::tie(a, b) =
        std::pair(std::max(a, std::abs(snapshot.a)), std::max(b, std::abs(snapshot.b)));
  const auto side = [&](int centre, double slope) {
    const double reach = centre * plan.geometry.scale_rad - slope * plan.n_centre;
    const auto half =
        static_cast<unsigned>(std::min(reach / plan.canvas_step, 1e8)) + max_reprojection_support;
    // Few sizes, so that the planner meets the same kernels again.
    const unsigned grain = std::max(std::bit_floor(half) / 16, 1U);
    return static_cast<int>(2 * (half / grain + 1) * grain);
  };
  return {side(plan.geometry.centre_x(), a), side(plan.geometry.centre_y(), b), nominal_step_rad};
}

/// The least padding, and so the smallest canvas, at which a kernel of bounded width will do.
double choose_kernel(SnapshotPlan& plan, const SampleExtent& extent, double tolerance) {
  TunedKernel tuned;
  for (const double padding : {1.35, 1.5, 1.75, 2.0, 2.5}) {
    tuned = tune_kernel(max_reprojection_support, padding);
    const double field =
        std::max(plan.geometry.width, plan.geometry.height) * plan.geometry.scale_rad;
    plan.kernel = tuned.kernel;
    plan.canvas_step = std::min(0.5 / (padding * std::max(extent.max_u, extent.max_v)), field);
    // The kernel's correction magnifies the canvas's rounding, along each axis.
    if (std::hypot(tuned.max_error, 3e-7 * tuned.noise_gain * tuned.noise_gain) <= tolerance) break;
  }
  return tuned.max_error;
}

}  // namespace

std::size_t SnapshotPlan::snapshot_at(double time_s) const {
  const auto next = std::ranges::upper_bound(snapshots, time_s, {}, &Snapshot::start_s);
  return std::max<std::ptrdiff_t>(next - snapshots.begin() - 1, 0);
}

int SnapshotPlan::terms_for(double residual_w) const {
  const double phase = 2 * pi * residual_w * -n_centre;
  int terms = static_cast<int>(std::min(phase, 1e6)) + 1;
  while (terms < 1e4 && 2 * std::abs(jn(terms, phase)) > term_tolerance) ++terms;
  return terms;
}

SnapshotPlan make_snapshot_plan(const ImageGeometry& geometry, const SampleSet& samples,
                                const SampleExtent& extent, double epsilon, const CostModel& model,
                                const KernelRequest& request) {
  constexpr double canvas_share = 0.6;
  constexpr double min_epsilon = 2 * min_single_epsilon;
  if (epsilon < min_epsilon) {
    throw UsageError(
        fmt::format("the smallest --epsilon that w-snapshots reach is {:g}", min_epsilon));
  }
  SnapshotPlan trial{
      .geometry = geometry, .n_centre = lowest_n(geometry) / 2, .term_tolerance = 0.5 * epsilon};
  const double kernel_error = choose_kernel(trial, extent, 0.3 * epsilon);
  const double shrink = trial.canvas_step / nominal_step_rad;
  SampleExtent flat{.max_u = extent.max_u * shrink, .max_v = extent.max_v * shrink};

  const std::vector<Row> rows = survey(samples);
  const auto pixels = static_cast<double>(geometry.pixels());
  const auto count = static_cast<double>(extent.count);
  SnapshotPlan best{.cost = std::numeric_limits<double>::infinity()};
  for (std::size_t wanted = 1, last = 0; wanted <= 4096; wanted = wanted * 3 / 2 + 1) {
    const int terms = cut(rows, wanted, trial);
    if (std::exchange(last, trial.snapshots.size()) == trial.snapshots.size()) break;
    if (terms == 0) continue;
    flat.count = extent.count / trial.snapshots.size();
    const ImageGeometry canvas = canvas_for(trial);
    if (std::max(canvas.width, canvas.height) > max_canvas_side) continue;
    trial.canvas = make_plan(canvas, flat, canvas_share * epsilon, model, request);
    trial.cost = terms * (model.cost(trial.canvas) + pixel_ns * pixels +
                          sample_ns * static_cast<double>(flat.count)) +
                 preparing_ns * count;
    if (trial.cost < best.cost) best = trial;
    if (trial.cost > 1.5 * best.cost) break;
  }
  if (std::isinf(best.cost)) {
    throw UsageError(fmt::format(
        "the array is so far from a plane that a w-snapshot of this field needs {} images, and "
        "the most is {}",
        trial.max_terms, max_terms));
  }
  best.predicted_error = std::hypot(best.canvas.predicted_error, std::numbers::sqrt2 * kernel_error,
                                    best.term_tolerance);
  return best;
}

}  // namespace uvsplat
