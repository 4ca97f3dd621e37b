#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/image/output_checks.hpp"
#include "viewer/actions.hpp"
#include "viewer/figure/figure.hpp"
#include "viewer/project/project_file.hpp"

namespace uvsplat::viewer {
namespace {

bool write_output(State& state, const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path&)>& write) {
  return report_trouble(state, [&] {
    check_output(path, state.request.options);
    write(path);
    state.error.clear();
    state.message = "Saved " + path.string();
  });
}

bool write_text(State& state, const char* suffix, const std::string& text) {
  return write_output(state, state.prefix + suffix,
                      [&](const std::filesystem::path& path) { write_text_file(path, text); });
}

}  // namespace

bool report_trouble(State& state, const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const std::runtime_error& error) {
    state.error = error.what();
    return false;
  }
}

void save(State& state, live::SaveKind kind) {
  if (!state.samples()) return;
  state.request.halted = false;
  state.worker.submit(state.request);
  state.worker.save({kind, state.prefix, state.options.cube, files_read(state.options),
                     state.report, state.clock});
}

Project project_of(const State& state) {
  const live::Request& request = state.request;
  return {work_of(state, request), state.other_fields, request.data->counts.kept,
          state.display,           state.sky_view,     request.plane,
          request.moment,          request.corrected,  request.vectors};
}

bool save_project(State& state) {
  const bool saved = write_output(
      state, state.prefix + std::string(project_extension),
      [&](const std::filesystem::path& path) { write_project(path, project_of(state)); });
  if (!saved) return false;
  state.history.unsaved = false;
  state.autosave.remove();
  return true;
}

void save_figure(State& state, const std::filesystem::path& path) {
  write_output(state, path, [&](const std::filesystem::path& checked) {
    require(!state.pictures.empty(), "no image is on show, so there is no figure to save");
    write_figure(checked, state.pictures, state.spectrum);
  });
}

void save_regions(State& state) {
  const live::Request& request = state.request;
  const SkyFrame frame = SkyFrame::of(*request.data);
  const ImageGeometry& geometry = (*state.shown)[live::ImageKind::restored]->host().geometry;
  const auto write = [&](const char* suffix, const std::vector<live::SkyShape>& shapes) {
    return shapes.empty() ||
           write_text(state, suffix,
                      live::format_regions(shapes, geometry, frame.centre, frame.centre_offset));
  };
  if (!write("-mask.reg", request.mask.shapes) || !write("-regions.reg", request.regions)) return;
  // They are all the work that a plain image can have.
  if (!state.samples()) state.history.unsaved = false;
  if (!request.mask.shapes.empty() && !request.regions.empty())
    state.message += fmt::format(" and {}-mask.reg", state.prefix);
}

void save_components(State& state) {
  write_text(
      state, "-fit.mod",
      format_difmap_model(state.request.components, state.request.data->observation.phase_centre));
}

void save_spectrum(State& state) {
  const auto& [title, x, y, points] = *state.spectrum;
  std::string text = fmt::format("# {}\n# {}\t{}\n", title, x.title, y.title);
  for (const Point& point : points)
    text += fmt::format("{:.12g}\t{:.9g}\n", point.x / x.unit, point.y / y.unit);
  write_text(state, "-spectrum.txt", text);
}

void ask_before(State& state, std::function<void(State&)> action) {
  if (!state.history.unsaved) return action(state);
  state.after_asking = std::move(action);
  state.dialog = Dialog::unsaved;
}

void quit(State& state) {
  ask_before(state, [](State& own) { own.closing = true; });
}

}  // namespace uvsplat::viewer
