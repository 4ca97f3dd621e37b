#include "viewer/project/project_file.hpp"

#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/formats/fits/effect_cards.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/options/image_flags.hpp"
#include "jobs/options/set_flags.hpp"
#include "viewer/project/archived_edits.hpp"

namespace uvsplat::viewer {
namespace {

namespace fs = std::filesystem;

constexpr const char* format_name = "uvsplat project";
constexpr int format_version = 1;

/// So that the project opens from any folder.
void make_paths_absolute(ImagingOptions& options) {
  std::vector<fs::path*> paths{&options.mask,           &options.clean_steps,
                               &options.aterms,         &options.feather,
                               &options.facets.regions, &options.clean.local_rms.image};
  for (fs::path& path : options.facets.solutions) paths.push_back(&path);
  for (fs::path* path : paths) {
    if (!path->empty()) *path = fs::absolute(*path);
  }
  std::vector<std::string*> names{&options.start_model, &options.reuse_psf, &options.reuse_dirty};
  if (names_beam_file(options.primary_beam.model)) names.push_back(&options.primary_beam.model);
  for (std::string* name : names) {
    if (!name->empty()) *name = fs::absolute(*name);
  }
}

/// As the options of `uvsplat image`, without inputs and gains.
void transfer_options(const Archive& io, ImagingOptions& options) {
  FlagTexts texts;
  if (!io.reads()) {
    make_paths_absolute(options);
    options.data.selection.gains = {};
    options.continues = false;
    ImageFlags own(options);
    ImageFlags defaults;
    const std::vector<FlagGroup> groups = own.groups();
    for (const auto& [flag, text] : changed_flags(groups, defaults.groups(), {"weight", "gridder"}))
      texts[flag->name] = quoted_text(flag->value.empty() ? "true" : text);
  }
  io.value(texts);
  if (!io.reads()) return;
  for (auto& [name, text] : texts) text = unquoted(text);
  ImageFlags flags;
  set_keywords(flags.groups(), texts);
  options = flags.options({});
  ImagingOptions checked = live::Settings{.options = options}.as_imaged();
  checked.data.inputs.emplace_back();
  validate(checked);
}

/// An input is looked for where it was, then as it lay from the project, and then beside that.
void transfer_input(const Archive& io, fs::path& input, const fs::path& folder) {
  std::string whole = io.reads() ? "" : fs::weakly_canonical(fs::absolute(input)).string();
  std::string relative = io.reads() ? "" : fs::proximate(whole, folder).string();
  io["path"].text(whole);
  io["from_project"].text(relative);
  input = whole;
  for (const fs::path& place : {input, folder / relative, folder / input.filename()}) {
    std::error_code ignored;
    if (!fs::exists(input, ignored) && fs::exists(place, ignored)) input = place;
  }
}

void transfer_work(const Archive& io, Work& work, const fs::path& folder) {
  std::vector<fs::path> inputs = work.reading.data.inputs;
  GainSelection gains = work.reading.data.selection.gains;
  transfer_options(io["reading"], work.reading);
  transfer_options(io["options"], work.options);
  io["inputs"].list(
      inputs, [&](const Archive& one, fs::path& input) { transfer_input(one, input, folder); });
  transfer_gains(io["gains"], gains);
  work.reading.data.inputs = inputs;
  work.reading.data.selection.gains = gains;
  transfer_flags(io["flags"], work.options.data.drawn_exclusions);
  io["components_per_step"].value(work.options.components_per_step);
  io["cleaning"].value(work.cleaning);
  io.check(
      work.options.components_per_step >= 0 && work.options.width > 0 && work.options.scale_rad > 0,
      "a setting");
  transfer_edits(io, work);
}

void transfer_display(const Archive& io, Display& display) {
  io["images"].value(display.images);
  io["colours"].choice(display.map, {"inferno", "magma", "plasma", "viridis", "grey", "blue-red"});
  io["inverted"].value(display.inverted);
  io["stretch"].choice(display.stretch, {"linear", "log", "sqrt", "asinh"});
  io["percentile"].value(display.percentile);
  for (int i = 0; i < 2; ++i) {
    double limit = display.typed_limits[i].value_or(NAN);
    io[i == 0 ? "low" : "high"].number(limit);
    if (!std::isnan(limit)) display.typed_limits[i] = limit;
  }
  io["locked"].value(display.locked);
  io["smooth"].value(display.smooth);
  io["contours"].value(display.contours);
  io["contour_source"].choice(display.contour_source,
                              {"own", "dirty", "residual", "restored", "pinned"});
  io["contour_sigma"].value(display.contour_sigma);
  io["coordinates"].value(display.sky_coordinates);
  io["detail"].choice(display.detail,
                      {"clean", "flags", "ripple", "gains", "spectrum", "grid", "timing"});
  io["sky_only"].value(display.sky_only);
  io.check(std::ranges::count(display.images, true) > 0 && display.percentile >= 0 &&
               display.percentile <= 100 && display.contour_sigma >= 1,
           "a setting of the display");
}

void transfer_project(const Archive& io, Project& project, const fs::path& folder) {
  transfer_work(io["work"], project.work, folder);
  std::vector<std::pair<std::string, OtherField>> others(project.other_fields.begin(),
                                                         project.other_fields.end());
  io["other_fields"].list(others, [](const Archive& one, auto& other) {
    one["field"].text(other.first);
    transfer_edits(one, other.second);
    transfer_gains(one["gains"], other.second.gains);
  });
  project.other_fields = {others.begin(), others.end()};
  io["samples"].value(project.samples);
  const Archive view = io["view"];
  transfer_display(view, project.display);
  transfer_id(view["plane"], project.plane);
  view["moment"].choice(project.moment, {"none", "integral", "velocity", "dispersion", "peak"});
  view["corrected"].value(project.corrected);
  view["vectors"].value(project.vectors);
  auto& [shift, zoom] = project.sky_view;
  view["east_rad"].value(shift.x);
  view["north_rad"].value(shift.y);
  view["zoom"].value(zoom.x);
  zoom.y = zoom.x;
  view.check(zoom.x >= 0.25 && zoom.x <= 1e4 && std::hypot(shift.x, shift.y) < 10, "the view");
}

}  // namespace

void write_project(const fs::path& path, Project project) {
  Archive::Json json{{"format", format_name}, {"version", format_version}};
  transfer_project({json, false}, project, fs::absolute(path).parent_path());
  write_text_file(path, json.dump() + "\n");
}

Project read_project(const fs::path& path) {
  const std::string text = read_text_file(path);
  Project project;
  int version = 0;
  try {
    Archive::Json json = Archive::Json::parse(text);
    if (json.at("format") != format_name) throw InputError("it is of another format");
    version = json.at("version");
    if (version <= format_version)
      transfer_project({json, true}, project, fs::absolute(path).parent_path());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    reject_input(
        path,
        fmt::format("is damaged, or is no project ({:.100}); open an earlier copy",
                    printable(cause.substr(cause.starts_with('[') ? cause.find(' ') + 1 : 0))));
  }
  if (version > format_version)
    reject_input(
        path,
        fmt::format("is a project of version {}, and this program reads version {}; update uvsplat",
                    version, format_version));
  for (const fs::path& input : project.work.reading.data.inputs) {
    std::error_code ignored;
    if (!fs::exists(input, ignored))
      reject_input(
          path,
          fmt::format("its data are no longer at {}; move them back, or into the project's folder",
                      input.string()));
  }
  return project;
}

}  // namespace uvsplat::viewer
