#include "api/live/cleaner.hpp"

#include <algorithm>

#include "api/mask.hpp"
#include "engine/visibilities/thermal_noise.hpp"

namespace uvsplat::live {

Cleaner::Cleaner(const Imager& imager)
    : imager_(imager),
      thermal_noise_jy_(estimate_thermal_noise_jy(imager.data().samples)),
      model_(imager.backend().make_image(imager.gridding().geometry)),
      residual_(imager.backend().make_image(imager.gridding().geometry)) {
  imager.backend().copy(imager.dirty(), *residual_);
}

void Cleaner::step(const Recipe& recipe, const std::shared_ptr<const HostImage>& mask,
                   const RunContext& context) {
  if (finished(recipe)) return;
  if (recipe != recipe_ || !cycles_ || cycles_->stop()) {
    if (recipe.script != recipe_.script) script_done_ = 0;
    recipe_ = recipe;
    if (!recipe.script.empty() && script_done_ == recipe.script.size()) return;
    StepTaken next = next_step(mask);
    if (next.step.settings.niter <= 0) {
      progress_.stop = CleanStop::iteration_limit;
      return;
    }
    start(std::move(next));
  }
  const bool paced = recipe.script.empty() && recipe.components_per_step > 0;
  if (paced) {
    cycles_->run(context);
  } else {
    cycles_->step(context);
  }
  take_note();

  const bool more_steps = paced ? cycles_->stop() == CleanStop::iteration_limit &&
                                      progress_.current.components < recipe.settings.niter
                                : script_done_ < recipe.script.size();
  progress_.stop = more_steps ? std::nullopt : cycles_->stop();
}

StepTaken Cleaner::next_step(const std::shared_ptr<const HostImage>& mask) const {
  if (!recipe_.script.empty()) {
    StepTaken next{.step = recipe_.script[script_done_], .scripted = true};
    if (!next.step.mask.empty()) {
      const Mask file(std::exchange(next.step.mask, {}));
      const ImageGeometry geometry =
          file.complete(imager_.gridding().geometry, imager_.data().observation.phase_centre);
      next.mask = std::make_shared<HostImage>(file.pixels(geometry));
    }
    return next;
  }
  CleanSettings settings = recipe_.settings;
  settings.niter -= progress_.current.components;
  if (recipe_.components_per_step > 0)
    settings.niter = std::min(settings.niter, recipe_.components_per_step);
  if (recipe_.limit_to_thermal_noise && thermal_noise_jy_)
    settings.most_noise_jy = *thermal_noise_jy_;
  return {{recipe_.deconvolver, settings}, mask};
}

void Cleaner::start(StepTaken step) {
  Backend& backend = imager_.backend();
  cycles_.reset();
  if (step.mask) {
    if (!mask_) mask_ = backend.make_image(imager_.gridding().geometry);
    backend.upload(*step.mask, *mask_);
  }
  deconvolver_ = find_deconvolver(step.step.deconvolver).make(backend);
  cycles_.emplace(backend, imager_.measurement(), *deconvolver_,
                  CleanPlane{imager_.psf(), *residual_, *model_}, step.step.settings,
                  step.mask ? mask_.get() : nullptr);
  cycle_limit_ = step.step.settings.nmiter;
  steps_.push_back(std::move(step));
  if (!recipe_.script.empty()) ++script_done_;
  start_ = progress_.current;
  // A later step's first record repeats the last of the step before.
  records_noted_ = progress_.history.empty() ? 0 : 1;
}

void Cleaner::take_note() {
  const std::vector<CycleRecord>& records = cycles_->history();
  for (; records_noted_ < records.size(); ++records_noted_) {
    progress_.history.push_back(counted_from(start_, records[records_noted_]));
  }
  progress_.current = counted_from(start_, cycles_->current());
  steps_.back().step.settings.nmiter = cycles_->stop() ? cycle_limit_ : records.back().cycle;
}

}  // namespace uvsplat::live
