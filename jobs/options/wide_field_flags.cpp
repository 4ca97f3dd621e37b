#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/text/aterm_config.hpp"
#include "jobs/options/imaging_flags.hpp"

namespace uvsplat {
namespace {

double to_metres(std::string_view text) {
  if (text.ends_with('m') || text.ends_with('M')) text.remove_suffix(1);
  const double metres = to_number(text);
  if (metres < 0) throw UsageError("it must not be negative");
  return metres;
}

double to_update_s(std::string_view text) {
  const std::optional<double> bare = parse_number(text);
  const double seconds = bare ? *bare : parse_duration_s(text);
  if (seconds < 0.001) throw UsageError("it must be at least 0.001 seconds");
  return seconds;
}

/// The options that it sets print themselves.
Access aterm_config_access(ImagingOptions& options) {
  const auto parse = [&options](const std::string& path) {
    const AtermConfig config = read_aterm_config(path);
    if (!config.screens.empty()) options.aterms = config.screens;
    BeamOptions& beam = options.primary_beam;
    if (config.beam && beam.model.empty()) beam.model = "auto";
    beam.differential = config.differential.value_or(beam.differential);
    beam.update_s = config.update_s.value_or(beam.update_s);
  };
  return {parse, [] { return std::optional<std::string>(); }};
}

}  // namespace

FlagGroup wide_field_flags(ImagingOptions& options) {
  MethodOptions& method = options.method;
  BeamOptions& beam = options.primary_beam;
  return {
      "Wide fields and beams",
      {{"w-method", "NAME", list_choices(w_method_names()),
        store(method.w, parse_w_method, name_text<WMethod>)},
       {"kernel-memory", "SIZE",
        "The memory limit for kernels and screens (default: a quarter of the device's, to 2GB)",
        store(method.kernel_memory_bytes, to_memory, memory_text)},
       {"primary-beam", "MODEL",
        "auto for the telescope's own, airy, gaussian or a FITS file; also\nwrites the beam, and "
        "the image divided by it "
        "(default: none, but for\na mosaic auto, or airy if the telescope is unknown)",
        store(beam.model)},
       {"apply-primary-beam", "", "Grid without the beam, and divide the images by its mean",
        turn_on(options.apply_primary_beam)},
       {"differential-beam", "",
        "The data are corrected for an aperture array's beam at the centre",
        turn_on(beam.differential)},
       {"beam-update", "SECONDS", "The time between an aperture array's beams (default: 120)",
        store(beam.update_s, to_update_s, number_text)},
       {"beam-method", "NAME", "auto (default), projection in the kernels, or image",
        store(method.beam, parse_beam_method, name_text<BeamMethod>)},
       {"beam-limit", "LEVEL", "Blank the corrected image below this beam (default: 0.1)",
        store(options.beam_limit, to_number, number_text)},
       {"dish-diameter", "METRES", "In place of the data's",
        store(beam.diameter_m, to_metres, number_text)},
       {"dish-blockage", "METRES",
        "The central shadow's diameter (default: 0.75 for ALMA, 2.35 for the\nVLA, else 0)",
        store(beam.blockage_m, to_metres, number_text)},
       {"beam-frequency-step", "SHARE", "Channels within this share have one beam (default: 0.01)",
        store(beam.frequency_step, to_number, number_text)},
       {"beam-rotation-step", "ANGLE",
        "A file's beam turns with the parallactic angle in these steps; 0deg\nholds it still "
        "(default: 2deg)",
        store(beam.rotation_step_rad, parse_angle_rad, angle_text)},
       {"aterms", "FILE", "Correct for each station's FITS screens of TEC or gains, by idg",
        store(options.aterms)},
       {"aterm-config", "FILE", "Set these from one of WSClean's a-term configurations",
        aterm_config_access(options)}}};
}

}  // namespace uvsplat
