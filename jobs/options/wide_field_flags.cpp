#include "engine/core/error.hpp"
#include "jobs/options/imaging_flags.hpp"

namespace uvsplat {
namespace {

double to_metres(std::string_view text) {
  if (text.ends_with('m') || text.ends_with('M')) text.remove_suffix(1);
  const double metres = to_number(text);
  if (metres < 0) throw UsageError("it must not be negative");
  return metres;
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
        "The most for projection's kernels (default: a quarter of the device's, to 2GB)",
        store(method.kernel_memory_bytes, to_memory, memory_text)},
       {"primary-beam", "MODEL",
        "airy, gaussian or a FITS file; also writes the beam, and the image\ndivided by it "
        "(default: airy for a mosaic, and otherwise none)",
        store(beam.model)},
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
        store(options.aterms)}}};
}

}  // namespace uvsplat
