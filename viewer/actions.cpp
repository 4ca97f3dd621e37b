#include "viewer/actions.hpp"

#include <cmath>

#include "engine/formats/datasets/field_choice.hpp"
#include "jobs/image/output_checks.hpp"

namespace uvsplat::viewer {
namespace {

constexpr double play_seconds = 10;

/// Turns off what has nothing left to act on.
void keep_valid(PlaneOptions& planes, std::size_t products) {
  planes.join_channels = planes.join_channels && planes.channels_out > 1;
  planes.join_polarizations = planes.join_polarizations && products > 1;
  planes.spectral_terms =
      planes.join_channels ? std::min(planes.spectral_terms, planes.channels_out) : 0;
}

}  // namespace

void solve(State& state, std::optional<bool> amplitudes) {
  live::Request solved_for = state.request;
  solved_for.start = present_model(state, state.request);
  CalibrationOptions calibration{.automatic = !amplitudes};
  if (amplitudes) {
    calibration.schedule = {{*amplitudes, state.solve.interval}};
    calibration.combined = state.solve.combined;
  }
  state.rereading = Rereading::gains;
  state.awaited.reset();
  state.error.clear();
  state.worker.solve(solved_for, calibration);
}

void fit(State& state) {
  state.awaited.reset();
  state.error.clear();
  state.worker.fit(state.request);
}

void use_components(State& state) {
  state.request.cleaning = false;
  state.request.restart_from(live::model_of_components(state.request));
}

void cancel_work(State& state) {
  live::Request& request = state.request;
  state.worker.cancel_errand();
  state.awaited.reset();
  state.playing.reset();
  state.message = "Cancelled";
  if (state.news.on_errand || !state.samples()) return;
  if (!state.shown->same_dirty_images(request) || state.shown->share < 1)
    state.message +=
        ". The images are not those of these settings; the next change makes them again";
  request.restart_from(present_model(state, request));
  request.lasso.reset();
  request.cleaning = false;
  request.halted = state.history.is_exempt = true;
}

live::SkyShape* held_shape(State& state) {
  const Hold& hold = state.hold;
  auto& shapes = hold.list == Hold::List::mask ? state.request.mask.shapes : state.request.regions;
  const bool is_shape = hold.list == Hold::List::mask || hold.list == Hold::List::regions;
  return is_shape && hold.index < shapes.size() ? &shapes[hold.index] : nullptr;
}

void delete_held(State& state) {
  const Hold hold = std::exchange(state.hold, {});
  const auto erase_from = [&](auto& list) {
    if (hold.index < list.size())
      list.erase(list.begin() + static_cast<std::ptrdiff_t>(hold.index));
  };
  if (hold.list == Hold::List::regions) erase_from(state.request.regions);
  if (hold.list == Hold::List::mask) erase_from(state.request.mask.shapes);
  if (hold.list == Hold::List::components) erase_from(state.request.components);
}

void choose_gridder(State& state, const std::string& name) {
  GriddingOptions& gridding = state.request.options;
  const GridderEntry& gridder = find_gridder(name);
  gridding.gridder = name;
  gridding.epsilon = std::max(state.options.epsilon, gridder.min_epsilon);
  gridding.kernel = gridder.has_kernel ? state.options.kernel : KernelRequest();
  if (name != "gather") gridding.kernel.bin_cap = 0;
}

void choose_tool(State& state, Tool tool) {
  if (!state.samples() && tool != Tool::pan && tool != Tool::region) return;
  state.tool = tool;
  state.gesture = {};
  if (tool == Tool::lasso || tool == Tool::ripple) state.display.sky_only = false;
  if (tool != Tool::ripple) return;
  state.display.detail = Detail::ripple;
  auto& images = state.display.images;
  if (!std::exchange(images[static_cast<int>(live::ImageKind::residual)], true))
    images[static_cast<int>(live::ImageKind::dirty)] = false;
}

void toggle_image(State& state, live::ImageKind kind) {
  auto& images = state.display.images;
  bool& shown = images[static_cast<int>(kind)];
  shown = !shown || std::ranges::count(images, true) == 1;
}

void reset_views(State& state) {
  state.sky_view = state.uv_view = state.chart_view = state.grid_view = {};
}

std::pair<live::PlaneList, int> planes_of_product(const State& state) {
  live::PlaneList planes = *state.shown->planes;
  const PlaneId id = live::nearest_plane(planes, state.request.plane);
  std::erase_if(planes,
                [&](const live::NamedPlane& plane) { return plane.id.product != id.product; });
  const auto place =
      static_cast<int>(std::ranges::find(planes, id, &live::NamedPlane::id) - planes.begin());
  return {std::move(planes), place};
}

void step_plane(State& state, int places) {
  if (!state.shown->planes) return;
  const auto [planes, place] = planes_of_product(state);
  state.request.plane =
      planes[std::clamp(place + places, 0, static_cast<int>(planes.size()) - 1)].id;
  state.request.moment = live::MomentKind::none;
}

bool is_cleaning(const State& state) {
  const live::Request& request = state.request;
  return request.cleaning && !state.news.imaging_error &&
         (!state.shown->clean.stop || state.shown->resets != request.resets_asked);
}

void toggle_cleaning(State& state) {
  live::Request& request = state.request;
  request.cleaning = !is_cleaning(state);
  // A run that has ended would have no next step, unless its settings have changed.
  if (request.cleaning && state.shown->clean.stop)
    request.restart_from(present_model(state, request));
  if (request.cleaning) request.start_is_final = false;
}

void step_cleaning(State& state) {
  live::Request& request = state.request;
  if (request.cleaning && state.shown->clean.stop)
    request.restart_from(present_model(state, request));
  request.cleaning = request.start_is_final = false;
  ++request.steps_asked;
}

void reset_cleaning(State& state) {
  state.request.cleaning = false;
  state.request.restart_from(nullptr);
}

void toggle_playing(State& state) {
  if (state.playing || !state.samples()) {
    state.playing.reset();
    return;
  }
  IndexRange steps = state.request.steps();
  if (steps.end >= state.samples()->steps.end) steps.end = steps.begin + 1;
  state.request.set_steps(steps);
  state.playing = {steps.end, Clock::now()};
}

void advance_playing(State& state) {
  if (!state.playing) return;
  auto& [place, then] = *state.playing;
  const IndexRange all = state.samples()->steps;
  const IndexRange steps = state.request.steps();
  const bool seen = state.shown->same_dirty_images(state.request) || state.news.imaging_error;
  if (!seen) return;
  if (steps.end >= all.end) {
    state.playing.reset();
    return;
  }
  // On a slow device it takes longer, so that it still shows some dozens of pictures.
  const std::chrono::duration<double> waited = Clock::now() - std::exchange(then, Clock::now());
  place += all.size() * std::min(waited.count() / play_seconds, 1.0 / 30);
  state.request.set_steps(
      {steps.begin, std::clamp(static_cast<int>(place), steps.begin + 1, all.end)});
}

void settle_request(State& state, const live::Request& before, bool sliding) {
  live::Request& request = state.request;
  request.moving = sliding || state.playing;
  if (state.samples()) keep_valid(request.options.planes, state.samples()->products());
  const bool grid_shown = state.display.detail == Detail::grid && !state.display.sky_only;
  request.grid = grid_shown ? std::optional(state.display.grid) : std::nullopt;
  if (!request.same_dirty_images(before) && request.data == before.data) state.message.clear();
  if (!request.ripple && request.colouring == live::Colouring::ripple)
    request.colouring = live::Colouring::amplitude;
  if (before.halted && request != before) request.halted = false;
  follow_change(state, before, request.moving);
}

}  // namespace uvsplat::viewer
