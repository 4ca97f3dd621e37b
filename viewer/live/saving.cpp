#include "viewer/live/saving.hpp"

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/gains/h5parm.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/image/output_names.hpp"
#include "jobs/options/command_line.hpp"
#include "jobs/report/json_report.hpp"

namespace uvsplat::live {
namespace {

namespace fs = std::filesystem;

class Saver {
 public:
  Saver(const SaveRequest& request, const Snapshot& shown, SharedModel start,
        ImagingSession& session)
      : request_(request),
        shown_(shown),
        start_(std::move(start)),
        session_(session),
        data_(*shown.data),
        options_(shown.as_imaged()) {
    if (session.cleaner() != nullptr) steps_ = session.cleaner()->steps();
    if (start_) {
      options_.continues = false;
      options_.start_model = "start";  // command() gives it its files.
    }
    // The command's name says where --continue looks for the models.
    if (request.kind != SaveKind::command || !options_.continues) options_.name = request.prefix;
    if (options_.name.empty() || options_.name.ends_with('/'))
      options_.name += default_prefix(data_);
    // A mosaic is centred on the fields that are selected, and a cut may leave out whole ones.
    if (options_.is_mosaic() && options_.data.selection != data_.source.selection)
      options_.data.shift = data_.observation.phase_centre;
    static_cast<CleanOptions&>(options_) = {};
    if (steps_.empty()) options_.clean.niter = 0;
    options_.make_psf = !options_.deconvolves();
    if (!options_.deconvolves()) {
      options_.planes.nterms = 1;
      options_.save_source_list = options_.update_model = false;
      options_.feather.clear();
    }
    options_.cube =
        (request.cube || options_.data.lines.has_grid()) && shown.options.planes.nterms == 1;
  }

  /// The report alone tells of the images, and writes none.
  Saved images(const RunContext& context) {
    Delivery delivery{.writes_files = request_.kind == SaveKind::images};
    if (!request_.report.empty()) delivery.other_files = {request_.report};
    if (delivery.writes_files) {
      options_.command_line = command().command;
    } else {
      options_.save_source_list = options_.update_model = false;
    }
    std::vector<fs::path> inputs = request_.inputs;
    for (const CleanStep& step : session_.script().steps()) inputs.push_back(step.mask);
    for (const CleanStep& step : steps_) inputs.push_back(step.mask);
    const ImagingReport report = write_session(session_, options_, inputs, delivery, context);
    if (delivery.writes_files) tell_of_models(context);
    Saved saved{report.outputs};
    if (request_.report.empty()) return saved;
    StageLog times = request_.clock;
    for (const auto* stages : {&shown_.imaging_times, &shown_.clean_times}) {
      for (const StageTime& time : *stages) times.stage_finished(time.stage, time.seconds);
    }
    write_text_file(request_.report, report_json(options_, report, times));
    saved.files.push_back(request_.report);
    return saved;
  }

  Saved mask() {
    if (!shown_.mask) throw UsageError("there is no mask to save; draw one on an image first");
    write_mask(options_.name + "-mask.fits", shown_.mask->host());
    return {written_};
  }

  Saved exclusions() {
    if (options_.data.drawn_exclusions.size() == 0)
      throw UsageError("there are no exclusions to save; lasso some points in a uv plot first");
    write_text(options_.name + "-exclusions.txt",
               format_exclusions(options_.data.drawn_exclusions));
    return {written_};
  }

  Saved gains() {
    if (!options_.data.selection.gains.solved)
      throw UsageError("there are no new gains to save; solve for some first");
    write_gains(options_.name + "-gains.h5");
    return {written_};
  }

  Saved command() {
    if (options_.data.drawn_exclusions.size() > 0)
      options_.data.exclusions =
          keep_text("exclusions", format_exclusions(options_.data.drawn_exclusions));
    if (GainSelection& gains = options_.data.selection.gains; gains.solved) {
      std::string contents;
      for (const SolutionTable& table : gains.solved->tables) contents += tag(table.values);
      write_gains(fmt::format("{}-gains-{}.h5", options_.name, tag(contents)));
      gains = {written_.back()};
    }
    if (start_) keep_start();
    if (!steps_.empty()) describe_cleaning();
    std::string line = image_command_line(options_);
    if (data_.simulated) {
      line = fmt::format("uvsplat simulate {} --overwrite && {}",
                         data_.source.inputs.front().string(), line);
    }
    return {written_, line};
  }

 private:
  void tell_of_models(const RunContext& context) const {
    if (options_.update_model) context.warning("The model is now in MODEL_DATA");
    if (shown_.options.update_model && !options_.update_model)
      context.warning("There is no model yet, so MODEL_DATA is as it was");
    if (shown_.options.save_source_list && !options_.save_source_list)
      context.warning("A source list needs a model of Stokes I, with any channels joined");
  }

  /// Plain options say it where they can.
  void describe_cleaning() {
    const CleanStep& first = steps_.front();
    if (steps_.size() == 1 && !std::isfinite(first.settings.max_noise_jy)) {
      options_.deconvolver = first.deconvolver;
      options_.clean = first.settings;
      options_.automatic_depth = first.automatic_depth;
      options_.mask = first.mask;
      if (const auto mask = mask_of(first)) options_.mask = keep_mask(*mask, options_.name);
      return;
    }
    // A steps file quotes its masks' names, so they must be plain.
    const fs::path name = options_.name;
    std::string stem = printable(name.filename().string());
    std::erase(stem, '"');
    std::vector<CleanStep> script;
    std::map<std::shared_ptr<const HostImage>, fs::path> masks{{nullptr, {}}};
    for (const CleanStep& taken : steps_) {
      const auto mask = mask_of(taken);
      if (!masks.contains(mask))
        masks[mask] = keep_mask(*mask, (name.parent_path() / stem).string()).filename();
      const fs::path file = mask || taken.mask.empty() ? masks[mask] : fs::absolute(taken.mask);
      script.push_back({taken.deconvolver, taken.settings, file, {}, taken.automatic_depth});
    }
    options_.clean_steps = keep_text("steps", format_clean_steps(script));
  }

  /// Null for a mask of many planes too, whose file is named as it is.
  std::shared_ptr<const HostImage> mask_of(const CleanStep& step) const {
    if (step.mask.empty()) return step.drawn_mask;
    const Mask file(step.mask);
    if (file.is_cube()) return nullptr;
    return std::make_shared<HostImage>(
        file.pixels(file.complete(options_.geometry(), data_.observation.phase_centre)));
  }

  template <class Values>
  static std::string tag(const Values& contents) {
    const std::string_view bytes(reinterpret_cast<const char*>(contents.data()),
                                 std::span(contents).size_bytes());
    return fmt::format("{:08x}", std::hash<std::string_view>()(bytes) & 0xffffffff);
  }

  void write_gains(const fs::path& path) {
    check_output(path, shown_.options);
    const GainSolutions& gains = *options_.data.selection.gains.solved;
    std::vector<Station> antennas;
    for (const std::string& name : gains.tables.front().antennas) {
      Station& antenna = antennas.emplace_back(Station{name});
      for (const std::vector<Station>& stations : data_.instrument.stations) {
        if (const auto own = std::ranges::find(stations, name, &Station::name);
            own != stations.end())
          antenna = *own;
      }
    }
    const bool is_circular = std::ranges::count(data_.product_choices, "RR,LL") > 0;
    write_h5parm(path, gains, {antennas, data_.observation.phase_centre, is_circular});
    written_.push_back(path);
  }

  /// As images for --start-model.
  void keep_start() {
    const ImageGeometry geometry = options_.geometry();
    std::string contents =
        fmt::format("{} {} {}", geometry.width, geometry.height, geometry.scale_rad);
    for (const auto& [id, plane] : start_->pixels.planes)
      contents += fmt::format(" {} {}", plane.frequency_hz, tag(plane.pixels));
    ImagingOptions named = options_;
    named.name = options_.start_model = fmt::format("{}-start-{}", options_.name, tag(contents));
    named.cube = false;
    for (const auto& slice : session_.slices()) {
      for (std::size_t product = 0; product < slice->products(); ++product) {
        PlaneLabel label = slice->label(product, ImageRole::model);
        for (const HostImage& model : start_->pixels.terms_for(*slice, product)) {
          ImageHeader header{.observation = label.observation,
                             .unit = "JY/PIXEL",
                             .product = options_.data.selection.products[product],
                             .band = label.band};
          if (named.planes.nterms > 1) header.term = label.id.term;
          check_output(written_.emplace_back(OutputNames(named).image(label.id, label.role)),
                       shown_.options);
          write_fits_image(written_.back(), model, header);
          ++label.id.term;
        }
      }
    }
  }

  fs::path keep_text(std::string_view kind, const std::string& text) {
    write_text(fmt::format("{}-{}-{}.txt", options_.name, kind, tag(text)), text);
    return written_.back();
  }

  fs::path keep_mask(const HostImage& mask, const std::string& prefix) {
    const SkyDirection& centre = data_.observation.phase_centre;
    const std::string contents =
        fmt::format("{} {} {} {} {}", tag(mask.pixels), mask.geometry.width,
                    mask.geometry.scale_rad, centre.ra_rad, centre.dec_rad);
    write_mask(fmt::format("{}-mask-{}.fits", prefix, tag(contents)), mask);
    return written_.back();
  }

  void write_text(const fs::path& path, const std::string& text) {
    check_output(path, shown_.options);
    write_text_file(path, text);
    written_.push_back(path);
  }

  void write_mask(const fs::path& path, const HostImage& mask) {
    check_output(path, shown_.options);
    write_fits_image(path, mask, {.observation = data_.observation, .unit = ""});
    written_.push_back(path);
  }

  const SaveRequest& request_;
  const Snapshot& shown_;
  SharedModel start_;
  ImagingSession& session_;
  const OpenData& data_;
  ImagingOptions options_;
  std::vector<CleanStep> steps_;
  std::vector<fs::path> written_;
};

}  // namespace

std::string default_prefix(const OpenData& data) {
  return uvsplat::default_prefix(data.source.inputs.front());
}

Saved save_work(const SaveRequest& request, const Snapshot& shown, const SharedModel& start,
                ImagingSession& session, const RunContext& context) {
  Saver saver(request, shown, start, session);
  switch (request.kind) {
    case SaveKind::images:
    case SaveKind::report:
      return saver.images(context);
    case SaveKind::mask:
      return saver.mask();
    case SaveKind::exclusions:
      return saver.exclusions();
    case SaveKind::gains:
      return saver.gains();
    case SaveKind::command:
      break;
  }
  return saver.command();
}

}  // namespace uvsplat::live
