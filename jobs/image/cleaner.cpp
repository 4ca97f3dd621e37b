#include "jobs/image/cleaner.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/clean/automatic_clean.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

std::string describe_limits(const CleanStep& step) {
  const CleanSettings& clean = step.settings;
  std::string text =
      fmt::format("Cleaning ({}{}, gain {:g}, mgain {:g}) to ", step.deconvolver,
                  clean.multiscale.enabled ? ", multi-scale" : "", clean.gain, clean.mgain);
  if (step.automatic_depth) {
    text += "what the data support or ";
  } else if (clean.auto_threshold_sigma > 0) {
    text += fmt::format("{:g} sigma or ", clean.auto_threshold_sigma);
  }
  if (clean.threshold_jy > 0) text += format_flux(clean.threshold_jy) + " or ";
  return text + fmt::format("{} components", clean.niter);
}

bool has_part_in(const CleanGroup& group, PlaneId plane) {
  return std::cmp_greater_equal(plane.product, group.products.begin) &&
         std::cmp_less(plane.product, group.products.end) &&
         std::ranges::any_of(group.slices, [&](const SliceImager* imager) {
           return imager->slice().interval == plane.interval &&
                  (plane.channel == mfs_channel || imager->slice().channel == plane.channel);
         });
}

std::vector<MaskedPlane> planes_of(const CleanGroup& group) {
  std::vector<MaskedPlane> planes;
  for (const SliceImager* slice : group.slices) {
    for (int product = group.products.begin; product < group.products.end; ++product) {
      const PlaneLabel label = slice->label(product, ImageRole::model);
      planes.push_back({label.id.channel, label.band, slice->imaging().products[product]});
    }
  }
  return planes;
}

std::vector<ScaleComponent> model_pixels(const CleanGroup& group, float factor) {
  return model_points(*group.slices.front()->imaging().backend, group.set.planes, factor);
}

template <class Tally>
void add_components(Tally& tally, std::span<const ScaleComponent> components) {
  for (const auto& [x, y, scale, flux] : components) {
    std::vector<double>& sum = tally[{scale, y, x}];
    sum.resize(flux.size());
    std::ranges::transform(sum, flux, sum.begin(), std::plus());
  }
}

}  // namespace

Cleaner::Cleaner(std::vector<CleanGroup> groups, bool lists_components, CleanRoom room)
    : lists_components_(lists_components), room_(room) {
  for (CleanGroup& group : groups) {
    Run& run = runs_.emplace_back(Run{std::move(group)});
    if (lists_components_) add_components(run.tally, model_pixels(run.group, 1));
  }
}

bool Cleaner::between_steps() const {
  return std::ranges::all_of(runs_,
                             [](const Run& run) { return !run.cycles || run.cycles->stop(); });
}

int Cleaner::max_components() const {
  int count = 0;
  for (const Run& run : runs_) count = std::max(count, run.progress.current.components);
  return count;
}

CleanProgress Cleaner::progress(PlaneId plane) const {
  const auto run = std::ranges::find_if(
      runs_, [&](const Run& one) { return runs_.size() == 1 || has_part_in(one.group, plane); });
  CleanProgress progress =
      run == runs_.end() ? CleanProgress{.stop = runs_.front().progress.stop} : run->progress;
  if (run != runs_.end())
    progress.divergences = run->divergences + (run->cycles ? run->cycles->divergences() : 0);
  if (!finished_) progress.stop.reset();
  return progress;
}

void Cleaner::step(const CleanScript& script, const RunContext& context) {
  if (finished(script)) return;
  const CleanOptions& options = script.options();
  if (options != options_ || between_steps()) {
    if (options.clean_steps != options_.clean_steps) file_steps_begun_ = 0;
    options_ = options;
    if (script.is_from_file() && file_steps_begun_ == script.steps().size()) return;
    if (!script.is_from_file() && !steps_.empty() && max_components() >= options.clean.niter) {
      for (Run& run : runs_) run.progress.stop = CleanStop::iteration_limit;
      finished_ = true;
      return;
    }
    start(next_step(script), script, context);
  }
  const bool paced = !script.is_from_file() && options.components_per_step > 0;
  bool cut_short = false;
  for (const Run& run : runs_) {
    if (paced) {
      cut_short |= run.cycles->run(context) == CleanStop::iteration_limit;
    } else {
      run.cycles->step(context);
    }
  }
  take_note();

  const bool more_steps = script.is_from_file()
                              ? file_steps_begun_ < script.steps().size()
                              : cut_short && max_components() < options.clean.niter;
  finished_ = !more_steps && between_steps();
}

CleanStep Cleaner::next_step(const CleanScript& script) const {
  if (script.is_from_file()) return script.steps()[file_steps_begun_];
  CleanStep next = script.steps().front();
  next.settings.niter -= max_components();
  if (options_.components_per_step > 0)
    next.settings.niter = std::min(next.settings.niter, options_.components_per_step);
  return next;
}

void Cleaner::start(CleanStep next, const CleanScript& script, const RunContext& context) {
  const Imaging& imaging = runs_.front().group.slices.front()->imaging();
  Backend& backend = *imaging.backend;
  for (Run& run : runs_) {
    run.tally = tally_so_far(run);
    if (run.cycles) run.divergences += run.cycles->divergences();
    run.cycles.reset();
    run.deconvolver.reset();
    run.mask.reset();
  }
  for (Run& run : runs_) {
    if (&run != &runs_.front() && !script.masks_by_plane(next)) {
      run.mask = runs_.front().mask;
    } else if (const auto pixels = script.mask_of(next, imaging.geometry, planes_of(run.group))) {
      run.mask = backend.make_image(imaging.geometry);
      backend.upload(*pixels, *run.mask);
    }
    CleanSettings settings = next.settings;
    settings.multiscale.beam_pixels = run.group.beam_pixels;
    context.notice(describe_limits(next));
    // A step of points shows in the models alone, as what it has added to them.
    if (lists_components_ && !settings.multiscale.enabled)
      add_components(run.tally, model_pixels(run.group, -1));
    run.deconvolver = make_deconvolver(run.group, next.deconvolver);
    if (next.automatic_depth) {
      run.cycles = std::make_unique<AutomaticClean>(
          backend, run.group.set, *run.deconvolver, settings, run.mask.get(),
          room_.for_trials ? run.group.held_out.get() : nullptr, room_.for_scales);
    } else {
      run.cycles = std::make_unique<CottonSchwab>(backend, run.group.set, *run.deconvolver,
                                                  settings, run.mask.get());
    }
    run.start = run.progress.current;
    // A later step's first record repeats the last of the step before.
    run.records_noted = run.progress.history.empty() ? 0 : 1;
  }
  cycle_limit_ = next.settings.nmiter;
  if (script.is_from_file()) ++file_steps_begun_;
  steps_.push_back(std::move(next));
}

void Cleaner::take_note() {
  int cycles = 0;
  for (Run& run : runs_) {
    const std::vector<CycleRecord>& records = run.cycles->history();
    for (; run.records_noted < records.size(); ++run.records_noted)
      run.progress.history.push_back(counted_from(run.start, records[run.records_noted]));
    run.progress.current = counted_from(run.start, run.cycles->current());
    run.progress.stop = run.cycles->stop();
    cycles = std::max(cycles, records.back().cycle);
  }
  steps_.back().settings.nmiter = between_steps() ? cycle_limit_ : cycles;
}

std::string Cleaner::summary() const {
  return describe(runs_.front().progress.current);
}

void Cleaner::add_to(CleanOutcome& outcome) const {
  if (!steps_.empty()) outcome.deconvolver = steps_.back().deconvolver;
  for (const Run& run : runs_) {
    const auto& [history, current, stop, divergences] = run.progress;
    outcome.add(stop.value_or(CleanStop::iteration_limit), current.components, current.cycle,
                run.divergences + (run.cycles ? run.cycles->divergences() : 0));
  }
}

Cleaner::Tally Cleaner::tally_so_far(const Run& run) const {
  Tally tally = run.tally;
  if (!lists_components_ || !run.cycles) return tally;
  if (!run.cycles->lists_components()) add_components(tally, model_pixels(run.group, 1));
  add_components(tally, run.cycles->components());
  return tally;
}

void Cleaner::list_components(
    const std::function<void(const CleanGroup&, std::span<const ScaleComponent>)>& take) const {
  for (const Run& run : runs_) {
    if (!lists_components_ || run.group.products.begin > 0) continue;
    std::vector<ScaleComponent> components;
    for (const auto& [place, sum] : tally_so_far(run)) {
      const auto [scale, y, x] = place;
      if (std::ranges::count(sum, 0) < std::ssize(sum))
        components.push_back({x, y, scale, {sum.begin(), sum.end()}});
    }
    take(run.group, components);
  }
}

}  // namespace uvsplat
