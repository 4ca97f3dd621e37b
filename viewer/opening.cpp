#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/datasets/field_choice.hpp"
#include "engine/formats/text/text_file.hpp"
#include "viewer/actions.hpp"
#include "viewer/project/project_file.hpp"

namespace uvsplat::viewer {
namespace {

void start_reading(State& state, const ImagingOptions& options, Rereading why) {
  state.rereading = why;
  state.awaited.reset();
  state.error.clear();
  state.worker.open(options);
}

void read_again(State& state, const Selection& selection, Rereading why) {
  ImagingOptions options = live::reading_options(*state.samples(), state.request.options);
  // A mosaic needs another field of view than one of its pointings.
  if (selection.mosaic != options.is_mosaic() && state.options.width == 0)
    options.width = options.height = 0;
  options.data.selection = selection;
  if (!selection.spectral) options.planes = {};
  start_reading(state, options, why);
}

void open_data(State& state, const std::vector<std::filesystem::path>& paths) {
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
  start_reading(state, options, Rereading::none);
}

void open_project(State& state, const std::filesystem::path& path) {
  report_trouble(state, [&] {
    Project project = read_project(path);
    ImagingOptions& reading = project.work.reading;
    std::tie(reading.device, reading.update_model) =
        std::tie(state.options.device, state.options.update_model);
    start_reading(state, reading, Rereading::none);
    state.awaited = {project.work, std::move(project), path};
  });
}

void open_components(State& state, const std::filesystem::path& path) {
  report_trouble(state, [&] {
    require(state.samples() != nullptr, "a model needs visibilities; open those first");
    state.request.components = parse_difmap_model(read_text_file(path), path.string());
    state.hold = {};
    use_components(state);
    state.message = fmt::format("{} is now the model; Undo brings back the one before",
                                path.filename().string());
  });
}

/// Forgets all that belonged to the data before.
void begin_work(State& state, const std::string& prefix) {
  const live::Request& request = state.request;
  state.history = {.is_exempt = true};
  state.other_fields.clear();
  state.opening = request.options;
  if (state.opening.data.selection.gains.solved) state.opening.data.selection.gains = {};
  state.opening_centre = request.data->observation.phase_centre;
  state.prefix = prefix;
  if (state.prefix.empty() || state.prefix.ends_with('/'))
    state.prefix += live::default_prefix(*request.data);
  state.recoverable = state.samples() ? Autosave::left_behind(state.prefix) : "";
  state.hold = {};
  state.sky_pointer.reset();
  state.locked_stretches = {};
  state.display.typed_limits = {};
  state.solution_summary.clear();
  state.fit_summary.clear();
  if (!state.samples()) state.tool = Tool::pan;
  if (request.options.data.selection.spectral) {
    state.display.detail = Detail::spectrum;
    state.request.plane.channel = request.options.planes.channels_out / 2;
  } else if (const FitsPlanes& cube = request.data->cube;
             cube.line.rest_hz > 0 && !cube.planes.empty()) {
    state.request.plane.channel = static_cast<int>(
        std::ranges::count(cube.planes, cube.planes.front().product, &FitsPlane::product) / 2);
  }
  reset_views(state);
}

void begin_project(State& state, const Project& project, const std::filesystem::path& path) {
  std::string prefix = (path.parent_path() / path.stem()).string();
  const bool recovered = is_autosave(path);
  if (recovered) prefix.erase(prefix.rfind("-autosave"));
  recovered ? state.autosave.adopt(path) : state.autosave.remove();
  begin_work(state, prefix);
  if (recovered) state.recoverable.clear();
  state.history.unsaved = recovered;
  state.other_fields = project.other_fields;
  const double ui_scale = state.display.ui_scale;
  state.display = project.display;
  state.display.ui_scale = ui_scale;
  state.sky_view = project.sky_view;
  live::Request& request = state.request;
  std::tie(request.plane, request.moment, request.corrected, request.vectors) =
      std::tie(project.plane, project.moment, project.corrected, project.vectors);
  if (!request.regions.empty()) state.hold = {Hold::List::regions, request.regions.size() - 1};
  request.chart = {};
  request.ripple.reset();
  if (request.data->counts.kept != project.samples) {
    state.error = fmt::format(
        "{} had {} samples when the project was saved, and has {} now; check that these are the "
        "same data",
        request.data->name, project.samples, request.data->counts.kept);
  }
}

/// Those that lie within the new image, at the same places on the sky.
void move_shapes(std::vector<live::SkyShape>& shapes, const SkyFrame& from, const SkyFrame& to,
                 const ImageGeometry& geometry) {
  for (live::SkyShape& shape : shapes) {
    std::vector<Point> corners = shape.outline.corners();
    for (Point& corner : corners) corner = to.place_of(corner, from);
    shape.outline = Polygon(std::move(corners));
  }
  const Bounds image = PlanePlacement::on_sky(geometry).bounds(geometry);
  std::erase_if(shapes, [&](const live::SkyShape& shape) {
    return !image.contains(shape.outline.bounds().centre());
  });
}

/// Flags go by antennas, times and baselines, and hold in every field. The rest waits for a return.
void change_field(State& state, const live::Request& opened) {
  live::Request& request = state.request;
  ImagingOptions& options = request.options;
  state.other_fields[options.data.selection.field] = {work_of(state, request),
                                                      options.data.selection.gains};
  const SkyFrame before = SkyFrame::of(*request.data);
  request.data = opened.data;
  options.data.selection = opened.data->source.selection;
  std::tie(options.width, options.height) = std::tie(opened.options.width, opened.options.height);
  live::FieldEdits edits{{nullptr, request.mask.shapes}, {}, false, {}, request.regions};
  if (const auto known = state.other_fields.find(options.data.selection.field);
      known != state.other_fields.end()) {
    edits = known->second;
  } else {
    for (auto* shapes : {&edits.mask.shapes, &edits.regions})
      move_shapes(*shapes, before, SkyFrame::of(*request.data), options.geometry());
  }
  static_cast<live::FieldEdits&>(request) = edits;
  request.restart_from(
      edits.start && edits.start->pixels.geometry == options.geometry() ? edits.start : nullptr);
  state.hold = {};
}

void follow_earlier_models(State& state) {
  ImagingOptions& options = state.request.options;
  const bool suits = state.request.data->observation.phase_centre == state.opening_centre &&
                     options.data.selection.products == state.opening.data.selection.products;
  options.continues = suits && state.opening.continues;
  options.start_model = suits ? state.opening.start_model : "";
  if (state.opening.has_earlier_models() && !suits)
    state.message =
        fmt::format("The models of {} are for another field or product, so CLEAN starts afresh",
                    state.opening.continues ? "--continue" : "--start-model");
}

}  // namespace

void open_files(State& state, const std::vector<std::filesystem::path>& paths) {
  const std::string extension =
      paths.size() == 1 ? lower_case(paths.front().extension().string()) : "";
  if (extension == ".mod") return open_components(state, paths.front());
  ask_before(state, [paths, extension](State& own) {
    extension == project_extension ? open_project(own, paths.front()) : open_data(own, paths);
  });
}

void open_field(State& state, const std::string& field) {
  Selection selection = state.samples()->source.selection;
  selection.field = field;
  selection.mosaic = names_several_fields(field);
  // Solutions belong to the field that they were found on, unlike a file of them.
  const auto known = state.other_fields.find(field);
  selection.gains =
      known != state.other_fields.end() ? known->second.gains : state.opening.data.selection.gains;
  read_again(state, selection, Rereading::field);
}

void open_products(State& state, std::vector<Product> products) {
  Selection selection = state.samples()->source.selection;
  selection.products = std::move(products);
  read_again(state, selection, Rereading::products);
}

void drop_gains(State& state) {
  Selection selection = state.samples()->source.selection;
  selection.gains = {};
  state.solution_summary.clear();
  read_again(state, selection, Rereading::gains);
}

void adopt(State& state, live::Request opened) {
  live::Request& request = state.request;
  state.playing.reset();
  state.gesture = {};
  state.message.clear();
  const Rereading why = std::exchange(state.rereading, Rereading::none);
  if (const std::optional<AwaitedWork> awaited = std::exchange(state.awaited, {})) {
    resume(state, awaited->work, opened);
    if (awaited->project) begin_project(state, *awaited->project, awaited->path);
  } else if (why == Rereading::none) {
    const bool first = !request.data;
    opened.steps_asked = request.steps_asked;
    opened.resets_asked = request.resets_asked + 1;
    if (request.colouring != live::Colouring::ripple) opened.colouring = request.colouring;
    request = std::move(opened);
    state.autosave.remove();
    begin_work(state, first ? state.options.name : "");
  } else if (why == Rereading::gains) {
    take_data(request, opened.data);
  } else {
    // These were drawn on the first product's amplitudes.
    if (opened.data->source.selection.products.front() !=
        request.options.data.selection.products.front())
      request.options.data.drawn_exclusions.amplitude.clear();
    why == Rereading::field ? change_field(state, opened) : take_data(request, opened.data);
    follow_earlier_models(state);
    request.ripple.reset();
  }
}

}  // namespace uvsplat::viewer
