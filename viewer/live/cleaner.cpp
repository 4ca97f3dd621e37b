#include "viewer/live/cleaner.hpp"

#include <algorithm>

#include "engine/clean/mask.hpp"

namespace uvsplat::live {
namespace {

bool has_part_in(const CleanGroup& group, PlaneId plane) {
  return std::cmp_greater_equal(plane.product, group.products.begin) &&
         std::cmp_less(plane.product, group.products.end) &&
         std::ranges::any_of(group.slices, [&](const SliceImager* imager) {
           return imager->slice().interval == plane.interval &&
                  (plane.channel == mfs_channel || imager->slice().channel == plane.channel);
         });
}

}  // namespace

Cleaner::Cleaner(Backend& backend, std::vector<CleanGroup> groups, SkyDirection centre)
    : backend_(backend), centre_(std::move(centre)) {
  for (CleanGroup& group : groups) runs_.push_back({std::move(group)});
}

const ImageGeometry& Cleaner::geometry() const {
  return runs_.front().group.set.planes.front().model.geometry();
}

bool Cleaner::between_steps() const {
  return std::ranges::all_of(runs_,
                             [](const Run& run) { return !run.cycles || run.cycles->stop(); });
}

int Cleaner::most_components() const {
  int most = 0;
  for (const Run& run : runs_) most = std::max(most, run.progress.current.components);
  return most;
}

CleanProgress Cleaner::progress(PlaneId plane) const {
  const auto run = std::ranges::find_if(
      runs_, [&](const Run& one) { return runs_.size() == 1 || has_part_in(one.group, plane); });
  CleanProgress progress =
      run == runs_.end() ? CleanProgress{.stop = runs_.front().progress.stop} : run->progress;
  if (!finished_) progress.stop.reset();
  return progress;
}

void Cleaner::step(const Recipe& recipe, const std::shared_ptr<const HostImage>& mask,
                   const RunContext& context) {
  if (finished(recipe)) return;
  if (recipe != recipe_ || between_steps()) {
    if (recipe.script != recipe_.script) script_done_ = 0;
    recipe_ = recipe;
    if (!recipe.script.empty() && script_done_ == recipe.script.size()) return;
    StepTaken next = next_step(mask);
    if (next.step.settings.niter <= 0) {
      for (Run& run : runs_) run.progress.stop = CleanStop::iteration_limit;
      finished_ = true;
      return;
    }
    start(std::move(next));
  }
  const bool paced = recipe.script.empty() && recipe.components_per_step > 0;
  bool cut_short = false;
  for (const Run& run : runs_) {
    if (paced) {
      cut_short |= run.cycles->run(context) == CleanStop::iteration_limit;
    } else {
      run.cycles->step(context);
    }
  }
  take_note();

  const bool more_steps = paced ? cut_short && most_components() < recipe.settings.niter
                                : script_done_ < recipe.script.size();
  finished_ = !more_steps && between_steps();
}

StepTaken Cleaner::next_step(const std::shared_ptr<const HostImage>& mask) const {
  if (!recipe_.script.empty()) {
    StepTaken next{.step = recipe_.script[script_done_], .scripted = true};
    if (!next.step.mask.empty()) {
      const Mask file(std::exchange(next.step.mask, {}));
      next.mask = std::make_shared<HostImage>(file.pixels(file.complete(geometry(), centre_)));
    }
    return next;
  }
  CleanSettings settings = recipe_.settings;
  settings.niter -= most_components();
  if (recipe_.components_per_step > 0)
    settings.niter = std::min(settings.niter, recipe_.components_per_step);
  std::optional<double> bound_jy;
  for (const Run& run : runs_) {
    if (recipe_.limit_to_thermal_noise) bound_jy = std::max(bound_jy, run.group.thermal_noise_jy);
  }
  if (bound_jy) settings.most_noise_jy = *bound_jy;
  return {.step = {recipe_.deconvolver, settings},
          .mask = mask,
          .own_bounds = bound_jy && runs_.size() > 1};
}

void Cleaner::start(StepTaken step) {
  for (Run& run : runs_) run.cycles.reset();
  if (step.mask) {
    if (!mask_) mask_ = backend_.make_image(geometry());
    backend_.upload(*step.mask, *mask_);
  }
  for (Run& run : runs_) {
    CleanSettings settings = step.step.settings;
    settings.multiscale.beam_pixels = run.group.beam_pixels;
    if (step.own_bounds)
      settings.most_noise_jy = run.group.thermal_noise_jy.value_or(recipe_.settings.most_noise_jy);
    run.deconvolver = find_deconvolver(step.step.deconvolver).make(backend_);
    run.cycles = std::make_unique<CottonSchwab>(backend_, run.group.set, *run.deconvolver, settings,
                                                step.mask ? mask_.get() : nullptr);
    run.start = run.progress.current;
    // A later step's first record repeats the last of the step before.
    run.records_noted = run.progress.history.empty() ? 0 : 1;
  }
  cycle_limit_ = step.step.settings.nmiter;
  steps_.push_back(std::move(step));
  if (!recipe_.script.empty()) ++script_done_;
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
  steps_.back().step.settings.nmiter = between_steps() ? cycle_limit_ : cycles;
}

}  // namespace uvsplat::live
