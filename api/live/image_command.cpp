#include "api/live/image_command.hpp"

#include <cmath>

#include <fmt/format.h>

#include "api/clean_steps.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

std::string exact_angle(double radians) {
  const std::string short_form = as_typed(format_angle(radians));
  return parse_angle_rad(short_form) == radians ? short_form : fmt::format("{}rad", radians);
}

/// A value that starts with a dash would pass for an option.
std::string named(std::string_view option, const std::string& value) {
  if (value.empty()) return {};
  return fmt::format(" --{}{}{}", option, value.starts_with('-') ? "=" : " ", shell_quoted(value));
}

std::string flag(std::string_view option, bool given) {
  return given ? fmt::format(" --{}", option) : "";
}

std::string range(std::string_view option, const std::optional<IndexRange>& indices) {
  return indices ? fmt::format(" --{} {} {}", option, indices->begin, indices->end) : "";
}

template <class Value>
std::string if_changed(std::string_view option, const Value& value, const Value& usual) {
  return value == usual ? "" : fmt::format(" --{} {}", option, value);
}

std::string selection_words(const DataOptions& data) {
  const Selection& selection = data.selection;
  return named("field", selection.field) +
         named("spws", fmt::format("{}", fmt::join(selection.windows, ","))) +
         named("data-column", selection.data_column) + range("channel-range", selection.channels) +
         range("interval", selection.interval) +
         if_changed("minuv-l", data.uv_range.min, UvRange().min) +
         if_changed("maxuv-l", data.uv_range.max, UvRange().max) +
         named("exclude-antennas", fmt::format("{}", fmt::join(data.excluded_antennas, ","))) +
         named("exclusions", data.exclusions.string()) +
         flag("subtract-model", selection.subtract_model) +
         flag("ignore-calibration-tables", selection.ignore_calibration_tables) +
         (data.shift ? fmt::format(" --shift {} {}", exact_angle(data.shift->ra_rad),
                                   exact_angle(data.shift->dec_rad))
                     : "");
}

std::string plane_words(const ImagingOptions& options) {
  const PlaneOptions& planes = options.planes;
  const PlaneOptions usual;
  return if_changed("pol", format_products(options.data.selection.products),
                    format_products(Selection().products)) +
         if_changed("channels-out", planes.channels_out, usual.channels_out) +
         if_changed("intervals-out", planes.intervals_out, usual.intervals_out) +
         flag("join-channels", planes.join_channels) +
         flag("join-polarizations", planes.join_polarizations) +
         if_changed("fit-spectral-pol", planes.spectral_terms, usual.spectral_terms) +
         if_changed("nterms", planes.nterms, usual.nterms) +
         flag(planes.shares_density() ? "mf-weighting" : "no-mf-weighting",
              planes.mf_weighting.has_value()) +
         flag("cube", options.cube);
}

std::string clean_words(const ImagingOptions& options) {
  if (!options.clean_steps.empty()) return named("clean-steps", options.clean_steps.string());
  const CleanSettings& clean = options.clean;
  if (clean.niter == 0) return " --niter 0 --make-psf";
  const ImagingOptions usual;
  std::string words = if_changed("deconvolver", options.deconvolver, usual.deconvolver) +
                      if_changed("niter", clean.niter, usual.clean.niter) +
                      if_changed("nmiter", clean.nmiter, usual.clean.nmiter) +
                      if_changed("gain", clean.gain, usual.clean.gain) +
                      if_changed("mgain", clean.mgain, usual.clean.mgain);
  if (!options.limit_to_thermal_noise) {
    words += fmt::format(" --threshold {}Jy --auto-threshold {}", clean.threshold_jy,
                         clean.auto_threshold_sigma);
  }
  return words + method_words(clean, "--") + named("fits-mask", options.mask.string());
}

std::string kernel_words(const KernelRequest& kernel) {
  const KernelRequest usual;
  return (kernel.shape ? named("kernel", std::string(name_of(*kernel.shape).name)) : "") +
         if_changed("support", kernel.support, usual.support) +
         if_changed("padding", kernel.padding, usual.padding) +
         if_changed("kernel-lookup", name_of(kernel.lookup), name_of(usual.lookup)) +
         if_changed("oversampling", kernel.oversampling, usual.oversampling) +
         if_changed("bin-cap", kernel.bin_cap, usual.bin_cap);
}

}  // namespace

std::string image_command_line(const ImagingOptions& options) {
  std::string line = "uvsplat image";
  for (const std::filesystem::path& input : options.data.inputs) {
    line += fmt::format(" {}{}", input.string().starts_with('-') ? "./" : "",
                        shell_quoted(input.string()));
  }
  const Weighting& weighting = options.weighting;
  line += fmt::format(" --size {} {} --scale {} --weight {}", options.width, options.height,
                      exact_angle(options.scale_rad),
                      weighting.scheme == WeightScheme::briggs
                          ? fmt::format("briggs {}", weighting.robustness)
                          : describe_scheme(weighting));
  if (weighting.taper_rad > 0) line += " --taper-gaussian " + exact_angle(weighting.taper_rad);
  line += selection_words(options.data) + plane_words(options) + clean_words(options) +
          flag("circular-beam", options.circular_beam);
  if (const auto& beam = options.beam) {
    line += fmt::format(" --beam-shape {} {} {}", exact_angle(beam->major_rad),
                        exact_angle(beam->minor_rad), exact_angle(beam->position_angle_rad));
  }
  return line + named("gridder", options.gridder) + named("device", options.device.selector) +
         named("w-method", "stacking") +
         if_changed("epsilon", options.epsilon, ImagingOptions().epsilon) +
         kernel_words(options.kernel) + flag("force", options.force) + named("name", options.name);
}

}  // namespace uvsplat
