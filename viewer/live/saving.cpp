#include "viewer/live/saving.hpp"

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/image/image_outputs.hpp"
#include "jobs/options/command_line.hpp"

namespace uvsplat::live {
namespace {

ImagingOptions reading(const DataOptions& source) {
  ImagingOptions options;
  options.data = source;
  return options;
}

namespace fs = std::filesystem;

class Saver {
 public:
  Saver(const SaveRequest& request, const Snapshot& shown, const std::vector<StepTaken>& steps)
      : shown_(shown),
        steps_(steps),
        data_(*shown.settings.data),
        cuts_(shown.settings.cuts),
        inputs_(request.inputs) {
    const Settings& settings = shown.settings;
    options_.data = data_.source;
    if (cuts_.steps != data_.steps) options_.data.selection.interval = cuts_.steps;
    if (cuts_.channels != data_.channels) options_.data.selection.channels = cuts_.channels;
    options_.data.uv_range = cuts_.uv_range;
    options_.data.excluded_antennas = cuts_.excluded_antennas;
    options_.width = settings.gridding.geometry.width;
    options_.height = settings.gridding.geometry.height;
    options_.scale_rad = settings.gridding.geometry.scale_rad;
    options_.weighting = settings.weighting;
    options_.gridder = settings.gridding.gridder;
    options_.epsilon = settings.gridding.epsilon;
    options_.kernel = settings.gridding.kernel;
    options_.force = settings.gridding.force;
    options_.device.selector = request.device;
    options_.beam = shown.beam_asked.given;
    options_.circular_beam = shown.beam_asked.circular;
    options_.planes = settings.planes;
    options_.name = request.prefix;
    if (options_.name.empty() || options_.name.ends_with('/'))
      options_.name += default_prefix(data_);
    options_.method.w = WMethod::stacking;
    options_.make_psf = true;
    if (steps.empty()) {
      options_.clean.niter = 0;
      options_.planes.nterms = 1;
    }
    options_.cube = request.cube && settings.planes.nterms == 1;
  }

  Saved images(const ImageSource& source, const RunContext& context) {
    options_.command_line = command().command;
    ImageOutputs outputs(options_);
    outputs.begin(inputs_);
    source([&](const PlaneLabel& label, const HostImage& image) {
      outputs.write(label, image, context);
    });
    outputs.finish(context);
    return {outputs.planned()};
  }

  Saved mask() {
    if (!shown_.mask) throw UsageError("there is no mask to save; draw one on an image first");
    write_mask(options_.name + "-mask.fits", shown_.mask->host);
    return {written_};
  }

  Saved exclusions() {
    if (cuts_.exclusions.size() == 0)
      throw UsageError("there are no exclusions to save; lasso some points in a uv plot first");
    write_text(options_.name + "-exclusions.txt", format_exclusions(cuts_.exclusions));
    return {written_};
  }

  Saved command() {
    if (cuts_.exclusions.size() > 0)
      options_.data.exclusions = keep_text("exclusions", format_exclusions(cuts_.exclusions));
    if (!steps_.empty()) describe_cleaning();
    options_.make_psf = !options_.deconvolves();
    std::string line = image_command_line(options_);
    if (data_.simulated) {
      line = fmt::format("uvsplat simulate {} --overwrite && {}",
                         data_.source.inputs.front().string(), line);
    }
    return {written_, line};
  }

 private:
  /// Plain options say it where they can. The thermal noise comes from neighbouring samples, and a
  /// reader that skips times or channels pairs them differently, so then it must be written down.
  /// A steps file has one bound for all planes, so where each had its own, plain options come
  /// nearer.
  void describe_cleaning() {
    const CleanStep& first = steps_.front().step;
    const bool thermal = std::isfinite(first.settings.most_noise_jy);
    const bool usual_threshold =
        first.settings.threshold_jy == 0 &&
        first.settings.auto_threshold_sigma == options_.clean.auto_threshold_sigma;
    const bool all_read = cuts_.steps == data_.steps && cuts_.channels == data_.channels;
    if (steps_.size() == 1 && (!thermal || ((all_read || steps_.front().own_bounds) &&
                                            usual_threshold && !steps_.front().scripted))) {
      options_.deconvolver = first.deconvolver;
      options_.clean = first.settings;
      options_.limit_to_thermal_noise = thermal;
      if (steps_.front().mask) options_.mask = keep_mask(*steps_.front().mask, options_.name);
      return;
    }
    // A steps file quotes its masks' names, so they must be plain.
    const fs::path name = options_.name;
    std::string stem = printable(name.filename().string());
    std::erase(stem, '"');
    std::vector<CleanStep> script;
    std::map<const HostImage*, fs::path> masks{{nullptr, {}}};
    for (const auto& [step, mask, scripted, own_bounds] : steps_) {
      if (!masks.contains(mask.get()))
        masks[mask.get()] = keep_mask(*mask, (name.parent_path() / stem).string()).filename();
      script.push_back({step.deconvolver, step.settings, masks[mask.get()]});
    }
    options_.clean_steps = keep_text("steps", format_clean_steps(script));
  }

  static std::string tag(std::string_view contents) {
    return fmt::format("{:08x}", std::hash<std::string_view>()(contents) & 0xffffffff);
  }

  fs::path keep_text(std::string_view kind, const std::string& text) {
    write_text(fmt::format("{}-{}-{}.txt", options_.name, kind, tag(text)), text);
    return written_.back();
  }

  fs::path keep_mask(const HostImage& mask, const std::string& prefix) {
    const std::string_view pixels(reinterpret_cast<const char*>(mask.pixels.data()),
                                  mask.pixels.size() * sizeof(float));
    const SkyDirection& centre = data_.observation().phase_centre;
    const std::string contents =
        fmt::format("{} {} {} {} {}", tag(pixels), mask.geometry.width, mask.geometry.scale_rad,
                    centre.ra_rad, centre.dec_rad);
    write_mask(fmt::format("{}-mask-{}.fits", prefix, tag(contents)), mask);
    return written_.back();
  }

  void write_text(const fs::path& path, const std::string& text) {
    check_output(path, reading(data_.source));
    write_text_file(path, text);
    written_.push_back(path);
  }

  void write_mask(const fs::path& path, const HostImage& mask) {
    check_output(path, reading(data_.source));
    write_fits_image(path, mask, {.observation = data_.observation(), .unit = ""});
    written_.push_back(path);
  }

  const Snapshot& shown_;
  const std::vector<StepTaken>& steps_;
  const OpenData& data_;
  const Cuts& cuts_;
  const std::vector<fs::path>& inputs_;
  ImagingOptions options_;
  std::vector<fs::path> written_;
};

}  // namespace

std::string default_prefix(const OpenData& data) {
  return uvsplat::default_prefix(data.source.inputs.front());
}

Saved save_work(const SaveRequest& request, const Snapshot& shown,
                const std::vector<StepTaken>& steps, const ImageSource& images,
                const RunContext& context) {
  Saver saver(request, shown, steps);
  switch (request.kind) {
    case SaveKind::images:
      return saver.images(images, context);
    case SaveKind::mask:
      return saver.mask();
    case SaveKind::exclusions:
      return saver.exclusions();
    case SaveKind::command:
      break;
  }
  return saver.command();
}

}  // namespace uvsplat::live
