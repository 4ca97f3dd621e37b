#include "jobs/image/image_limit.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/calibration/gain_solver.hpp"
#include "engine/clean/automatic_clean.hpp"
#include "engine/core/units.hpp"
#include "jobs/image/planes/slice_imager.hpp"

namespace uvsplat {
namespace {

/// Of the residuals' power.
constexpr double min_antenna_based_share = 0.4;
/// Lost phases leave no model that gains could be solved against.
constexpr double weak_image_sigma = 15;
constexpr std::size_t max_judged_rows = 1 << 15;
constexpr double judged_interval_s = 600;

/// The most of the residual that gains would remove, at a short and a long interval. Without a
/// model, it is the share of the data that a point with gains explains.
double antenna_based_share(const SampleSet& samples, const HostValues<float>* residuals,
                           bool only_short, const RunContext& context) {
  AxesSurvey survey;
  std::size_t chunks = 0;
  for (std::size_t rows = 0; chunks < samples.size() && rows < max_judged_rows;
       rows += samples[chunks++].rows())
    survey.add(samples[chunks]);
  const GainAxes axes = survey.finish({.windows = {{0, INFINITY}}}, {}, {});
  if (axes.times_s.empty()) return 0;
  Matches matches(axes, INFINITY, {});
  add_matches({std::span(samples).first(chunks)}, residuals, {}, axes, matches);
  matches.finish();
  const GainGrid none(axes, 1);
  const GainSolver solver(matches, axes, none, context);
  const auto share_at = [&](SolutionInterval interval) {
    const SolveFigures figures = solver.solve({true, interval}, {.min_snr = 0}).figures;
    return figures.share_of(residuals ? figures.chi_squared_before
                                      : figures.chi_squared_without_model);
  };
  return std::max(share_at({}),
                  only_short ? 0 : share_at({SolutionInterval::Kind::time, judged_interval_s}));
}

}  // namespace

std::string_view ImageLimit::key() const {
  constexpr std::array<std::string_view, 4> keys{"thermal_noise", "calibration", "coverage",
                                                 "cleaning"};
  return keys.at(static_cast<std::size_t>(cause));
}

std::string ImageLimit::describe(bool self_calibrated) const {
  constexpr std::array<std::string_view, 4> names{"Thermal noise", "Calibration", "Coverage",
                                                  "Cleaning"};
  const std::array<std::string_view, 4> advice{
      "",
      self_calibrated ? " Errors by antenna remain; try a mask, or another schedule."
                      : " The errors go by antenna; try --selfcal auto.",
      " The errors do not go by antenna. They come from gaps in the uv plane, from sky outside the "
      "image or from bad data.",
      " It ended before the data were spent."};
  const auto index = static_cast<std::size_t>(cause);
  const std::string measure =
      thermal_noise_jy > 0
          ? fmt::format(": the residual is {:.2g} times the thermal {}/beam",
                        noise_jy / *thermal_noise_jy, format_flux(*thermal_noise_jy))
          : "";
  return fmt::format("{}{}.{}", names.at(index), measure, advice.at(index));
}

ImageLimit find_limit(SliceImager& slice, std::size_t product, CleanStop stop, double dirty_peak_jy,
                      const RunContext& context) {
  Backend& backend = *slice.imaging().backend;
  ImageLimit limit{.noise_jy = backend.robust_noise(slice.residual(product), slice.inside_beam())};
  if (slice.is_blank(product)) return limit;
  limit.thermal_noise_jy = slice.thermal_noise_jy(product, context);
  const bool seems_thermal = limit.noise_jy <= near_thermal * limit.thermal_noise_jy.value_or(0);
  const bool has_model = backend.statistics(slice.model(product)).peak != 0;
  const bool is_weak = std::abs(dirty_peak_jy) < weak_image_sigma * limit.noise_jy;
  std::optional<double> share;
  slice.visit_residuals(
      product,
      [&](const std::vector<SampleSet>& sets, const HostValues<float>& residuals) {
        if (share) return;
        share =
            !has_model ? 0 : antenna_based_share(sets[product], &residuals, seems_thermal, context);
        if (is_weak)
          share = std::max(*share, antenna_based_share(sets[product], nullptr, true, context));
      },
      context);
  using enum ImageLimit::Cause;
  if (stop == CleanStop::diverged) {
    limit.cause = cleaning;
  } else if (share > min_antenna_based_share) {
    limit.cause = calibration;
    // Gains that change between neighbouring samples have passed for noise.
    if (seems_thermal) limit.thermal_noise_jy.reset();
  } else if (seems_thermal) {
    limit.cause = thermal_noise;
  } else {
    limit.cause = stop > CleanStop::not_confirmed ? cleaning : coverage;
  }
  return limit;
}

}  // namespace uvsplat
