#include "viewer/actions.hpp"

namespace uvsplat::viewer {
namespace {

constexpr std::size_t max_steps_back = 200;

bool is_step(const live::Request& before, const live::Request& now) {
  return !now.Settings::operator==(before) || !now.FieldEdits::operator==(before) ||
         now.steps_asked != before.steps_asked || now.resets_asked != before.resets_asked ||
         (now.cleaning && !before.cleaning);
}

void note_revision(State& state) {
  ++state.history.revision;
  state.history.unsaved = state.samples() != nullptr || !state.request.regions.empty();
}

void travel(State& state, std::vector<Work>& from, std::vector<Work>& to) {
  if (from.empty()) return;
  const live::Request& request = state.request;
  const bool is_between = state.awaited && !state.awaited->project;
  to.push_back(is_between ? state.awaited->work : work_of(state, request));
  Work work = std::move(from.back());
  from.pop_back();
  note_revision(state);
  state.awaited.reset();
  state.worker.cancel_errand();
  if (work.reading.data == live::reading_options(*request.data, request.options).data)
    return resume(state, work, live::Request(request));
  state.worker.open(work.reading);
  state.awaited = {std::move(work)};
}

}  // namespace

live::SharedModel present_model(const State& state, const live::Request& request) {
  return state.shown->resets == request.resets_asked ? state.shown->model : request.start;
}

Work work_of(const State& state, const live::Request& request) {
  Work work{request, live::reading_options(*request.data, request.options), request.options,
            request.cleaning};
  work.start = present_model(state, request);
  if (const live::Snapshot& shown = *state.shown; work.start != request.start)
    work.start_is_final = shown.clean.stop && shown.options == request.options;
  return work;
}

void take_data(live::Request& request, std::shared_ptr<const live::OpenData> data) {
  DataOptions& own = request.options.data;
  const std::pair cuts(own.selection.interval, own.selection.channels);
  std::tie(own.inputs, own.selection, own.lines) =
      std::tie(data->source.inputs, data->source.selection, data->source.lines);
  std::tie(own.selection.interval, own.selection.channels) = cuts;
  request.options.planes.nominal_frequencies = data->planes.nominal_frequencies;
  request.data = std::move(data);
}

void resume(State& state, const Work& work, const live::Request& opened) {
  live::Request& request = state.request;
  static_cast<live::FieldEdits&>(request) = work;
  request.options = work.options;
  // A project does not choose the device, or leave to write into the data.
  std::tie(request.options.device, request.options.update_model) =
      std::tie(opened.options.device, opened.options.update_model);
  take_data(request, opened.data);
  request.cleaning = work.cleaning;
  request.lasso.reset();
  ++request.resets_asked;
  state.history.is_exempt = true;
  state.playing.reset();
  state.hold = {};
  state.solution_summary.clear();
  state.fit_summary.clear();
}

void undo(State& state) {
  travel(state, state.history.undo, state.history.redo);
}

void redo(State& state) {
  travel(state, state.history.redo, state.history.undo);
}

void follow_change(State& state, const live::Request& before, bool in_gesture) {
  live::Request& request = state.request;
  History& history = state.history;
  history.in_gesture = history.in_gesture && in_gesture;
  if (std::exchange(history.is_exempt, false) || !before.data || !is_step(before, request)) return;
  if (!std::exchange(history.in_gesture, in_gesture)) {
    if (history.undo.size() == max_steps_back) history.undo.erase(history.undo.begin());
    history.undo.push_back(work_of(state, before));
    history.redo.clear();
  }
  note_revision(state);
  if (request.resets_asked != before.resets_asked || !state.samples()) return;
  const bool cleans_otherwise =
      request.options.cleaning() != before.options.cleaning() || request.mask != before.mask;
  if (cleans_otherwise || request.options.geometry() != before.options.geometry())
    request.options.clean_steps.clear();
  if (!request.same_dirty_images(before)) {
    // A file of steps is followed from its start.
    const live::SharedModel model =
        request.options.clean_steps.empty() ? present_model(state, before) : before.start;
    request.restart_from(request.shares_models(before) ? model : nullptr);
  } else if (cleans_otherwise && request.cleaning) {
    // While CLEAN runs, the image is what one run with the present settings makes.
    request.restart_from(request.start);
  } else if (cleans_otherwise || request.steps_asked != before.steps_asked) {
    request.start_is_final = false;
  }
}

}  // namespace uvsplat::viewer
