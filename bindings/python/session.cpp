#include "bindings/python/session.hpp"

#include "bindings/monitor_observer.hpp"
#include "engine/core/parallel.hpp"
#include "jobs/image/image_job.hpp"
#include "jobs/report/json_report.hpp"

namespace uvsplat {
namespace {

bool same_samples(const ImagingOptions& a, const ImagingOptions& b) {
  const auto reading = [](const ImagingOptions& options) {
    const DataOptions& data = options.data;
    return std::tie(data.inputs, data.selection, data.shift, data.lines, options.planes,
                    options.moments, options.epsilon);
  };
  return reading(a) == reading(b) && a.has_beam_image() == b.has_beam_image();
}

ImagingOptions for_samples(ImagingOptions options, const StoredSamples& samples) {
  options.data.selection = samples.source.selection;
  options.data.lines = samples.source.lines;
  options.planes = samples.planes;
  return options;
}

}  // namespace

void SteppedClean::update(const ImageRequest& request, const Monitor& monitor) {
  const auto turn = turn_at_files();
  ImageFlags flags;
  ImagingOptions asked = request.parse(flags);
  validate(asked);
  require(
      !asked.calibration.solves(),
      "a Session cannot self-calibrate; call calibrate() with its result, and pass on the gains");
  require(asked.name.empty() && flags.report.empty(),
          "a Session takes no name or report; call its write()");
  require(!asked.data.lines.continuum_model && !asked.data.keeps_tangent_plane && !asked.dry_run,
          "a Session cannot take --subtract-continuum model, --keep-tangent-plane or --dry-run; "
          "call image()");
  // An equal mask must not count as a change.
  if (asked.drawn_mask && asked_.drawn_mask &&
      asked.drawn_mask->pixels == asked_.drawn_mask->pixels &&
      asked.drawn_mask->geometry == asked_.drawn_mask->geometry)
    asked.drawn_mask = asked_.drawn_mask;
  MonitorObserver observer(monitor);
  const RunContext context = observer.context();
  const ThreadLimit threads(asked.threads);
  if (!samples_ || !same_samples(asked, asked_)) {
    auto samples = std::make_unique<StoredSamples>(store_samples(asked, context));
    auto session =
        std::make_unique<ImagingSession>(*samples, [](const PlaneLabel&, const HostImage&) {});
    session->update(for_samples(asked, *samples));
    session->catch_up(context);
    session_ = std::move(session);
    samples_ = std::move(samples);
  } else {
    try {
      session_->update(for_samples(asked, *samples_));
      session_->catch_up(context);
    } catch (...) {
      session_->update(options_);
      throw;
    }
  }
  options_ = session_->options();
  options_.data.shift = asked.data.shift;
  asked_ = std::move(asked);
}

bool SteppedClean::step(int components, const Monitor& monitor) {
  const auto turn = turn_at_files();
  MonitorObserver observer(monitor);
  const RunContext context = observer.context();
  const ThreadLimit threads(options_.threads);
  options_.components_per_step = components;
  session_->update(options_);
  session_->make_exact();
  session_->catch_up(context);
  // A step that breaks off would lose the models.
  const auto models =
      session_->cleaner() ? std::make_shared<HeldModels>(hold_models(session_->slices())) : nullptr;
  try {
    session_->step(context);
    session_->catch_up(context);
  } catch (...) {
    session_->restart_cleaning(models);
    throw;
  }
  return session_->stage() != ImagingSession::Stage::done;
}

void SteppedClean::restart() {
  const auto turn = turn_at_files();
  session_->restart_cleaning();
}

HeldImages SteppedClean::images(const std::string& name, const Monitor& monitor) {
  const auto turn = turn_at_files();
  MonitorObserver observer(monitor);
  const RunContext context = observer.context();
  const ThreadLimit threads(options_.threads);
  session_->catch_up(context);
  ImagingOptions written = options_;
  written.name = name;
  if (!session_->cleaner()) {
    written.clean.niter = 0;
    written.make_psf = true;
  }
  HeldImages held;
  held.report = report_json(
      written, write_session(*session_, written, {}, held.delivery(written), context), observer);
  return held;
}

CleanProgress SteppedClean::progress() {
  const auto turn = turn_at_files();
  return session_->cleaner() ? session_->cleaner()->progress({}) : CleanProgress();
}

}  // namespace uvsplat
