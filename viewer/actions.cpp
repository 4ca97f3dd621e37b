#include "viewer/actions.hpp"

#include <cmath>

#include "engine/formats/datasets/field_choice.hpp"
#include "jobs/image/output_checks.hpp"

namespace uvsplat::viewer {
namespace {

constexpr double play_seconds = 10;

Edits edits_of(const live::Request& request) {
  return {request.options.data.drawn_exclusions, request.mask};
}

void travel(State& state, std::vector<Edits>& from, std::vector<Edits>& to) {
  if (from.empty()) return;
  to.push_back(edits_of(state.request));
  state.request.options.data.drawn_exclusions = from.back().exclusions;
  state.request.mask = from.back().mask;
  from.pop_back();
}

void read_again(State& state, const Selection& selection, Rereading why) {
  ImagingOptions options = state.request.options;
  // A mosaic needs another field of view than one of its pointings.
  if (selection.mosaic != options.is_mosaic() && state.options.width == 0)
    options.width = options.height = 0;
  options.data = state.samples()->source;
  options.data.selection = selection;
  options.planes = {};
  options.continues = false;
  state.rereading = why;
  state.error.clear();
  state.worker.open(options);
}

/// Turns off what has nothing left to act on.
void keep_valid(PlaneOptions& planes, std::size_t products) {
  planes.join_channels = planes.join_channels && planes.channels_out > 1;
  planes.join_polarizations = planes.join_polarizations && products > 1;
  planes.spectral_terms =
      planes.join_channels ? std::min(planes.spectral_terms, planes.channels_out) : 0;
}

}  // namespace

void open_files(State& state, const std::vector<std::filesystem::path>& paths) {
  const ImagingOptions& given = state.options;
  ImagingOptions options;
  options.data.inputs = paths;
  std::tie(options.gridder, options.device, options.epsilon, options.kernel, options.method.w) =
      std::tie(given.gridder, given.device, given.epsilon, given.kernel, given.method.w);
  std::tie(options.memory_bytes, options.device_memory_bytes, options.temp_dir) =
      std::tie(given.memory_bytes, given.device_memory_bytes, given.temp_dir);
  if (given.clean.niter == 0) options.clean.niter = 0;
  options.weighting = state.samples() ? state.request.options.weighting : given.weighting;
  options.weighting.taper_rad = 0;
  state.rereading = Rereading::none;
  state.error.clear();
  state.worker.open(options);
}

void open_field(State& state, const std::string& field) {
  Selection selection = state.samples()->source.selection;
  selection.field = field;
  selection.mosaic = names_several_fields(field);
  read_again(state, selection, Rereading::field);
}

void open_products(State& state, std::vector<Product> products) {
  Selection selection = state.samples()->source.selection;
  selection.products = std::move(products);
  read_again(state, selection, Rereading::products);
}

void adopt(State& state, live::Request opened) {
  live::Request& request = state.request;
  state.undo.clear();
  state.redo.clear();
  state.playing.reset();
  state.gesture = {};
  state.message.clear();
  const Rereading why = std::exchange(state.rereading, Rereading::none);
  if (why != Rereading::none) {
    ImagingOptions& options = request.options;
    const Selection& read = opened.data->source.selection;
    Selection& selection = options.data.selection;
    if (why == Rereading::field) {
      // Masks and lassos belong to the field that they were drawn on, unlike a file of exclusions.
      selection = read;
      options.data.drawn_exclusions = state.opening.data.drawn_exclusions;
      request.mask = {};
      std::tie(options.width, options.height) =
          std::tie(opened.options.width, opened.options.height);
    } else if (read.products.front() != selection.products.front()) {
      // These were drawn on the first product's amplitudes.
      options.data.drawn_exclusions.amplitude.clear();
    }
    selection.products = read.products;
    options.continues = state.opening.continues &&
                        opened.data->observation.phase_centre == state.opening_centre &&
                        read.products == state.opening.data.selection.products;
    if (state.opening.continues && !options.continues)
      state.message =
          "The models of --continue are for another field or product, so CLEAN starts afresh";
    request.data = opened.data;
    keep_valid(options.planes, read.products.size());
    request.ripple.reset();
    return;
  }
  const bool first = !request.data;
  opened.steps_asked = request.steps_asked;
  opened.resets_asked = request.resets_asked;
  if (request.colouring != live::Colouring::ripple) opened.colouring = request.colouring;
  request = std::move(opened);
  state.opening = request.options;
  state.opening_centre = request.data->observation.phase_centre;
  state.prefix = first ? state.options.name : "";
  if (state.prefix.empty() || state.prefix.ends_with('/'))
    state.prefix += live::default_prefix(*request.data);
  state.statistics_box.reset();
  if (!state.samples()) state.tool = Tool::pan;
  reset_views(state);
}

void save(State& state, live::SaveKind kind) {
  if (!state.samples()) return;
  state.worker.save({kind, state.prefix, state.options.cube, files_read(state.options),
                     state.report, state.clock});
}

void remember_edits(State& state) {
  state.undo.push_back(edits_of(state.request));
  state.redo.clear();
}

void undo(State& state) {
  travel(state, state.undo, state.redo);
}

void redo(State& state) {
  travel(state, state.redo, state.undo);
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
  if (!state.samples() && tool != Tool::pan && tool != Tool::statistics) return;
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
  state.sky_view = state.uv_view = state.amplitude_view = state.grid_view = {};
}

int plane_place(const State& state) {
  const live::PlaneList& planes = *state.shown->planes;
  const PlaneId id = live::nearest_plane(planes, state.request.plane);
  return static_cast<int>(std::ranges::find(planes, id, &live::NamedPlane::id) - planes.begin());
}

void step_plane(State& state, int places) {
  const auto& planes = state.shown->planes;
  if (!planes) return;
  const int last = static_cast<int>(planes->size()) - 1;
  state.request.plane = (*planes)[std::clamp(plane_place(state) + places, 0, last)].id;
}

void toggle_cleaning(State& state) {
  state.request.cleaning = !state.request.cleaning;
}

void step_cleaning(State& state) {
  live::Request& request = state.request;
  // A run that has gone to its end has no next step, so show its first.
  if (request.cleaning && state.shown->clean.stop) ++request.resets_asked;
  request.cleaning = false;
  ++request.steps_asked;
}

void reset_cleaning(State& state) {
  state.request.cleaning = false;
  ++state.request.resets_asked;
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
  if (!request.same_dirty_images(before)) {
    request.ripple.reset();
    state.message.clear();
  }
  if (!request.ripple && request.colouring == live::Colouring::ripple)
    request.colouring = live::Colouring::amplitude;
  if (request.data != before.data) return;
  const bool cleans_otherwise =
      request.options.cleaning() != before.options.cleaning() || request.mask != before.mask;
  if (cleans_otherwise || request.options.geometry() != before.options.geometry())
    request.options.clean_steps.clear();
  // While CLEAN runs, the image is what one run with the present settings makes.
  if (cleans_otherwise && request.cleaning) ++request.resets_asked;
}

}  // namespace uvsplat::viewer
