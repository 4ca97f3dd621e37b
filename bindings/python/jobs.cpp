// The commands' jobs. Paths and options come as bytes.

#include "bindings/monitor_observer.hpp"
#include "bindings/python/calls.hpp"
#include "bindings/python/session.hpp"
#include "bindings/python/visibilities.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/plot/preview.hpp"
#include "jobs/info/info.hpp"
#include "jobs/options/model_flags.hpp"
#include "jobs/options/set_flags.hpp"
#include "jobs/report/json_report.hpp"

namespace uvsplat {
namespace {

using Paths = std::vector<std::string>;

/// Runs work(context, log) once no other thread is at the files.
template <class Work>
auto at_files(const py::object& listener, Work&& work) {
  return monitored(listener, [&](const Monitor& monitor) {
    const auto turn = turn_at_files();
    MonitorObserver observer(monitor);
    return work(observer.context(), observer);
  });
}

py::tuple as_python(HeldImages held) {
  py::list planes;
  for (HeldPlane& plane : held.planes) {
    planes.append(py::make_tuple(
        plane.kind, plane.polarisation, plane.channel, plane.interval, plane.term,
        adopt<float>(plane.pixels, {plane.height, plane.width}), plane.header, plane.file_header));
  }
  return py::make_tuple(planes, held.report);
}

py::object as_python(const std::optional<SkyDirection>& direction) {
  if (!direction) return py::none();
  return py::make_tuple(direction->ra_rad, direction->dec_rad, direction->frame,
                        direction->equinox);
}

py::list as_python(std::vector<FieldVisibilities> all) {
  py::list list;
  for (auto& [field, centre, block] : all) {
    const auto rows = static_cast<py::ssize_t>(block.rows());
    const std::vector<py::ssize_t> shape{rows, std::ssize(block.channels),
                                         std::ssize(block.correlations)};
    std::vector<std::tuple<double, double, int>> channels;
    channels.reserve(block.channels.size());
    for (const Channel& channel : block.channels)
      channels.emplace_back(channel.frequency_hz(), channel.width_hz, channel.window);
    for (std::uint8_t& flag : block.flag) flag = flag != 0 ? 1 : 0;
    list.append(py::make_tuple(
        block.input, field, as_python(centre), block.correlations, channels,
        adopt<double>(block.uvw_m, {rows, 3}), adopt<double>(block.time_s, {rows}),
        adopt<std::int32_t>(block.antenna1, {rows}), adopt<std::int32_t>(block.antenna2, {rows}),
        adopt<std::uint64_t>(block.source_row, {rows}), adopt<Complex>(block.value, shape),
        adopt<float>(block.weight, shape), adopt<bool>(block.flag, shape)));
  }
  return list;
}

py::dict as_python(const DatasetSummary& set) {
  using namespace py::literals;
  py::list fields;
  for (const FieldSummary& field : set.fields)
    fields.append(py::make_tuple(field.number, field.name, as_python(field.direction), field.rows));
  py::list windows;
  for (const auto& [number, channels, lowest_hz, highest_hz, width_hz, correlations] : set.windows)
    windows.append(py::make_tuple(number, channels, lowest_hz, highest_hz, width_hz, correlations));
  return py::dict("format"_a = set.format, "telescope"_a = set.telescope, "rows"_a = set.rows,
                  "antennas"_a = set.antenna_names, "start_time"_a = set.start_time_s,
                  "end_time"_a = set.end_time_s, "time_steps"_a = set.time_steps,
                  "fields"_a = fields, "windows"_a = windows, "columns"_a = set.data_columns);
}

py::tuple info(const std::string& input, const Options& keywords, const py::object& listener) {
  const auto [set, survey] = at_files(listener, [&](const RunContext& context, const StageLog&) {
    DataOptions options{.inputs = {input}};
    set_keywords(std::array{selection_flags(options)}, keywords, "info");
    validate(options);
    const DatasetSummary summary = describe_dataset(input);
    return std::pair(summary, survey_samples(options, summary, context.without_notices()));
  });
  return py::make_tuple(
      as_python(set), py::bytes(survey.problem), survey.counts.kept,
      py::make_tuple(survey.extent.min_uv, survey.extent.max_uv),
      py::make_tuple(survey.selection.field, name_of(survey.selection.products.front()),
                     survey.suggested.width, survey.suggested.scale_rad));
}

py::list read_files(const Paths& inputs, const Options& keywords, const py::object& listener) {
  return as_python(at_files(listener, [&](const RunContext& context, const StageLog&) {
    ImagingFlags flags;
    set_keywords(
        std::array{flags.pick("", {"field", "spws", "channel-range", "interval", "data-column",
                                   "gains", "gains-tables", "ignore-calibration-tables"})},
        keywords, "info");
    return read_visibilities(flags.options({inputs}).data, context);
  }));
}

/// The names of the models go beside the keywords, since they may hold spaces.
template <class Flags>
void set_model_flags(Flags& flags, const Paths& models, const Options& keywords,
                     const char* command) {
  set_keywords(flags.groups(), keywords, command);
  for (const std::string& model : models) flags.settable.models.push_back({model});
}

py::list predict(const Paths& inputs, const Paths& models, const Options& keywords,
                 const py::object& listener) {
  return as_python(at_files(listener, [&](const RunContext& context, const StageLog&) {
    PredictFlags flags;
    set_model_flags(flags, models, keywords, "predict");
    return predict_visibilities(flags.prediction({inputs}), context);
  }));
}

py::list write_prediction(const Paths& inputs, const Paths& models, const Options& keywords,
                          const py::object& listener) {
  const PredictReport report = at_files(listener, [&](const RunContext& context, const StageLog&) {
    PredictFlags flags;
    set_model_flags(flags, models, keywords, "predict");
    return run_predict(flags.prediction({inputs}), context);
  });
  py::list outputs;
  for (const std::filesystem::path& path : report.outputs) outputs.append(py::bytes(path.string()));
  return outputs;
}

template <class JobOptions, class Result>
std::string reported(const JobOptions& options, const Result& result, const StageLog& times) {
  std::string report = report_json(options.shared, result, times);
  if (!options.report.empty()) write_text_file(options.report, report);
  return report;
}

std::string calibrate(const Paths& inputs, const Paths& models, const Options& keywords,
                      const py::object& listener) {
  return at_files(listener, [&](const RunContext& context, const StageLog& times) {
    CalibrateFlags flags;
    set_model_flags(flags, models, keywords, "calibrate");
    const CalibrateOptions options = flags.options({inputs});
    return reported(options, run_calibrate(options, context), times);
  });
}

std::string fit(const Paths& inputs, const Options& keywords, const py::object& listener) {
  return at_files(listener, [&](const RunContext& context, const StageLog& times) {
    FitFlags flags;
    set_keywords(flags.groups(), keywords, "fit");
    const FitOptions options = flags.options({inputs});
    return reported(options, run_fit(options, context), times);
  });
}

/// The amplitudes and the phases of a file that uvsplat wrote.
py::tuple read_gains(const std::string& path) {
  GainSolutions solutions = read_h5parm(path, {"amplitude000", "phase000"});
  std::ranges::sort(solutions.tables, {}, &SolutionTable::kind);
  SolutionTable& first = solutions.tables.at(0);
  const std::vector<py::ssize_t> shape{std::ssize(first.times_s), std::ssize(first.frequencies_hz),
                                       std::ssize(first.antennas), first.hands};
  return py::make_tuple(first.times_s, first.frequencies_hz, first.antennas,
                        adopt<double>(first.values, shape),
                        adopt<double>(solutions.tables.at(1).values, shape));
}

py::bytes preview(const Array<float>& pixels, double scale_deg,
                  const std::tuple<double, double, std::string, std::optional<double>>& centre_deg,
                  const std::optional<std::array<double, 3>>& beam_deg, double frequency_hz,
                  const std::string& object, const std::string& title, const std::string& unit,
                  bool is_brightness) {
  HostImage image = host_image(pixels);
  image.geometry.scale_rad = scale_deg * degree_rad;
  const auto& [ra, dec, frame, equinox] = centre_deg;
  PreviewOptions options{
      .observation = {.object = object,
                      .phase_centre = {ra * degree_rad, dec * degree_rad, frame, equinox},
                      .centre_frequency_hz = frequency_hz},
      .title = title,
      .unit = unit};
  if (const auto& beam = beam_deg)
    options.beam = {(*beam)[0] * degree_rad, (*beam)[1] * degree_rad, (*beam)[2] * degree_rad};
  if (!is_brightness) options.linear_map = ColourMap::viridis;
  return encode_preview_png(image, options);
}

void bind_session(py::module_& module) {
  py::class_<SteppedClean>(module, "Session")
      .def(py::init())
      .def("update",
           [](SteppedClean& self, const Paths& inputs, const Options& options,
              const Array<float>& mask, const py::object& listener) {
             const ImageRequest request{inputs, options, host_image(mask)};
             monitored(listener, [&](const Monitor& monitor) { self.update(request, monitor); });
           })
      .def("step",
           [](SteppedClean& self, int components, const py::object& listener) {
             return monitored(
                 listener, [&](const Monitor& monitor) { return self.step(components, monitor); });
           })
      .def("restart", &SteppedClean::restart, py::call_guard<py::gil_scoped_release>())
      .def("images",
           [](SteppedClean& self, const std::string& name, const py::object& listener) {
             return as_python(monitored(
                 listener, [&](const Monitor& monitor) { return self.images(name, monitor); }));
           })
      .def("progress", [](SteppedClean& self) {
        const CleanProgress progress =
            interruptible([&](const std::stop_token&) { return self.progress(); });
        py::list cycles;
        for (const auto& [cycle, components, peak, rms, noise, flux] : progress.history)
          cycles.append(py::make_tuple(cycle, components, peak, rms, noise, flux));
        return py::make_tuple(cycles, progress.stop ? report_key(*progress.stop) : "");
      });
}

}  // namespace

void bind_jobs(py::module_& module) {
  module.def("image", [](const Paths& inputs, const Options& options, const Array<float>& mask,
                         const std::string& gains_prefix, const py::object& listener) {
    const ImageRequest request{inputs, options, host_image(mask), gains_prefix};
    return as_python(monitored(listener, std::bind_front(hold_images, std::cref(request))));
  });
  module.def("describe", [](const std::string& input, const py::object& listener) {
    return as_python(at_files(
        listener, [&](const RunContext&, const StageLog&) { return describe_dataset(input); }));
  });
  module.def("info", info);
  module.def("read", read_files);
  module.def("predict", predict);
  module.def("write_prediction", write_prediction);
  module.def("calibrate", calibrate);
  module.def("fit", fit);
  module.def("read_gains", read_gains);
  module.def("preview", preview);
  bind_session(module);
}

}  // namespace uvsplat
