#include "jobs/search/pipeline.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "compute/gridder_choice.hpp"
#include "compute/search/trial_imagers.hpp"
#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/units.hpp"
#include "jobs/search/candidate.hpp"

namespace uvsplat::search {
namespace {

/// The steady sky's fit then takes 3 % of the widest pulse's signal-to-noise ratio at most.
constexpr int steady_steps_per_width = 16;
constexpr int min_steady_steps = 128;
constexpr int blocks_per_window = 4;

/// An image shows a burst with less than its whole ratio, so fainter peaks are fitted too, unless
/// noise would often reach them.
double min_snr_to_fit(const SearchOptions& options) {
  const double noise_peak = std::sqrt(4 * std::log(options.size)) + 0.8;
  return std::max(0.7 * options.sigma, std::min(options.sigma, noise_peak));
}

double default_scale_rad(std::span<const Baseline> baselines, const SearchBand& band) {
  double longest_m = 0;
  for (const Baseline& baseline : baselines)
    longest_m = std::max(longest_m, std::hypot(baseline.uvw_m.u, baseline.uvw_m.v));
  if (longest_m == 0)
    throw InputError("every baseline has a length of zero; repair the data's uvw");
  return 0.4 * light_speed_m_s / (longest_m * band.frequency_hz.back());
}

/// `auto` weighs the trials as so many images of one integration's samples.
bool wants_raster(const SearchOptions& options, std::size_t samples, double trials,
                  const RunContext& context) {
  if (options.gridder != automatic_gridder) return options.gridder == "raster";
  JobOutline job{{options.size, options.size, 1e-6}, max_epsilon};
  job.extent = filling_extent(job.geometry, samples);
  job.operators = trials;
  job.raster_only = true;
  GridderChoice choice = start_gridder(options.gridder, options.device, job.epsilon);
  reconsider(choice, job, options.device, context);
  if (choice.fell_back) choice.announce(context);
  return choice.gridder->uses_vulkan();
}

}  // namespace

Pipeline::Pipeline(VisibilitySource& source, const SearchOptions& options, SearchListener& listener,
                   const RunContext& context)
    : options_(options),
      listener_(listener),
      context_(context),
      band_(band_of(source.numbering())),
      trials_(band_, options.min_dm, options.max_dm,
              std::min(options.max_width, band_.steps / min_integrations)),
      steady_steps_(std::max(min_steady_steps, steady_steps_per_width * trials_.max_width())),
      margin_(4 * trials_.max_width() + 8 +
              static_cast<int>(3 * band_.smear_steps(options.max_dm, 0))),
      // A detection waits for every track that can cross it, and then needs all of its own.
      ring_(3 * trials_.reach() + 2 * (margin_ + trials_.max_width() + 1) + steady_steps_ +
            steady_steps_ / blocks_per_window),
      clusters_(ring_, band_, trials_.reach() + margin_, steady_steps_, min_snr_to_fit(options)),
      observation_(source.observation()) {
  if (!options.prefix.empty()) files_.emplace(source, band_, options, context);
  report_.plan = {.size = options.size,
                  .dms = trials_.dms(),
                  .max_width = trials_.max_width(),
                  .step_s = band_.step_s,
                  .frequency_hz = band_.frequency_hz,
                  .ring_integrations = ring_.capacity()};
}

void Pipeline::start(std::span<const Baseline> baselines) {
  SearchPlan& plan = report_.plan;
  plan.ring_bytes = static_cast<double>(baselines.size()) * band_.channels() * ring_.capacity() *
                    (2 * sizeof(Complex) + sizeof(float));
  if (plan.ring_bytes > 0.8 * static_cast<double>(host_memory_bytes())) {
    throw ResourceError(fmt::format(
        "the ring buffer of {} integrations needs {}, and this machine has {}; lower --dm or "
        "--max-width, or select fewer channels",
        ring_.capacity(), format_bytes(plan.ring_bytes),
        format_bytes(static_cast<double>(host_memory_bytes()))));
  }
  plan.scale_rad = options_.scale_rad ? *options_.scale_rad : default_scale_rad(baselines, band_);
  const SearchGrid& grid = grid_.emplace(plan.size, plan.scale_rad);
  const bool raster = wants_raster(options_, baselines.size() * band_.channels(),
                                   static_cast<double>(plan.dms.size()) * band_.steps, context_);
  imager_ = raster ? make_raster_trial_imager(grid, options_.device) : make_cpu_trial_imager(grid);
  if (raster) {
    imager_ = with_probe(std::move(imager_), grid, [this](const WrongImage& wrong) {
      if (options_.gridder == "raster") throw WrongImage(wrong);
      context_.warning(wrong.fallback_warning());
      report_.plan.gridder = "cpu";
      report_.plan.device = "the CPU";
    });
  }
  plan.gridder = raster ? "raster" : "cpu";
  plan.device = imager_->device();
  search_.emplace(ring_, band_, trials_, grid, *imager_);
  context_.notice(fmt::format(
      "Searching {} DMs from {:g} to {:.4g}, and widths up to {}, in images of {} pixels of {} on "
      "{}; the ring buffer holds {} in {}",
      plan.dms.size(), plan.dms.front(), plan.dms.back(),
      format_duration(plan.max_width * plan.step_s), plan.size, format_angle(plan.scale_rad),
      plan.device, format_duration(ring_.capacity() * plan.step_s), format_bytes(plan.ring_bytes)));
}

void Pipeline::advance() {
  const Integration& newest = ring_[ring_.end() - 1];
  if (ring_.end() == 1) first_time_s_ = newest.time_s;
  if (newest.baselines.empty()) {
    ++report_.missing_integrations;
  } else if (!search_) {
    start(newest.baselines);
  }
  const int block = steady_steps_ / blocks_per_window;
  while (ring_.end() >= std::max<Step>(conditioned_ + (block + steady_steps_) / 2, steady_steps_))
    condition_until(conditioned_ + block);
  while (searched_ + trials_.reach() + trials_.max_width() <= conditioned_) search_next();
}

void Pipeline::finish() {
  const int block = steady_steps_ / blocks_per_window;
  while (conditioned_ < ring_.end())
    condition_until(ring_.end() - conditioned_ < 2 * Step{block} ? ring_.end()
                                                                 : conditioned_ + block);
  while (searched_ < ring_.end()) search_next();
  settle_all();
  if (files_) files_->throw_if_any_failed();
}

void Pipeline::settle_all() {
  for (const Detection& leader : clusters_.settle(searched_ + ring_.capacity())) trigger(leader);
  report_.seconds = std::chrono::duration<double>(Clock::now() - start_).count();
}

void Pipeline::condition_until(Step end) {
  const Step last = std::clamp<Step>((conditioned_ + end + steady_steps_) / 2,
                                     std::min<Step>(steady_steps_, ring_.end()), ring_.end());
  condition(ring_, band_.channels(), {conditioned_, end},
            {std::max<Step>(last - steady_steps_, 0), last}, rejections_);
  conditioned_ = end;
  report_.samples = rejections_.samples;
  report_.in_rejected_channels = rejections_.in_channels;
  report_.in_rejected_baselines = rejections_.in_baselines;
}

void Pipeline::warn_of_geometry(const UvPoints& points) {
  constexpr double max_w_error_rad = 0.5;
  constexpr double max_fringe_turns = 0.2;
  warned_ = true;
  if (points.fraction_on_grid() < 0.99) {
    context_.warning(fmt::format(
        "{:.0f} % of the samples lie beyond the grid; --scale {} keeps all",
        100 * (1 - points.fraction_on_grid()),
        as_typed(format_angle(default_scale_rad(ring_.baselines_near(searched_), band_)))));
  }
  // The Earth turns the image's edge across fringes that are two pixels apart or more.
  const double window_s =
      static_cast<double>(std::min<Step>(steady_steps_, ring_.end())) * band_.step_s;
  if (2 * pi * window_s / day_s * options_.size / 4 > max_fringe_turns) {
    context_.warning(
        fmt::format("integrations of {} are too long for the steady sky to be subtracted, so it "
                    "may trigger; search shorter ones, or use a smaller --size",
                    format_duration(band_.step_s)));
  }
  if (points.w_error_rad() > max_w_error_rad) {
    context_.warning(
        "the array is not flat enough for this field, so bursts near its edge may be "
        "missed; use a smaller --size");
  }
}

void Pipeline::search_next() {
  context_.check_stop();
  const Integration& data = ring_[searched_];
  SearchedStep step{.time_s = data.time_s - first_time_s_,
                    .snr = std::vector<float>(trials_.dms().size())};
  if (!data.baselines.empty()) step.channel_power = data.channel_power;
  if (search_) {
    const Clock::time_point before = Clock::now();
    const std::vector<Detection> detections = search_->search(searched_);
    report_.imaging_seconds += std::chrono::duration<double>(Clock::now() - before).count();
    report_.images = search_->images();
    if (const auto& points = search_->points(); points && !warned_) warn_of_geometry(*points);
    for (const Detection& detection : detections) {
      clusters_.add(detection);
      if (detection.width_steps > 1) continue;
      step.snr[std::ranges::lower_bound(trials_.dms(), detection.dm) - trials_.dms().begin()] =
          static_cast<float>(detection.snr);
    }
  }
  report_.integrations = ++searched_;
  for (const Detection& leader : clusters_.settle(searched_)) trigger(leader);
  report_.seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  listener_.searched(step, report_);
}

void Pipeline::trigger(const Detection& detection) {
  const BurstFit fit(
      ring_, band_, detection,
      {.scale_rad = report_.plan.scale_rad,
       .max_width = trials_.max_width(),
       .margin = margin_,
       .steady_steps = static_cast<int>(std::min<Step>(steady_steps_, ring_.end()))});
  const Detection& burst = fit.burst();
  if (!(burst.snr >= options_.sigma)) return;
  if (fit.narrow_band()) {
    ++report_.narrow_band_events;
    return;
  }
  // Times come from the data's own, since a long gap is not kept whole.
  const Step near = std::clamp<Step>(std::llround(burst.step), ring_.begin(), ring_.end() - 1);
  const double after_s =
      (burst.step - static_cast<double>(near) - band_.sweep_steps(burst.dm) / 2) * band_.step_s;
  Candidate candidate = describe(fit, band_, observation_.phase_centre);
  candidate.time_s = ring_[near].time_s - first_time_s_ + after_s;
  candidate.mjd = (ring_[near].time_s + after_s) / day_s;
  ++report_.candidates;
  listener_.found(candidate);
  if (files_) files_->save(candidate, ring_, fit.spectrum().steps);
}

}  // namespace uvsplat::search
