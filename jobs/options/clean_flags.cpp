#include <algorithm>
#include <iterator>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "compute/registry.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "jobs/options/imaging_flags.hpp"

namespace uvsplat {
namespace {

std::string with_default(std::string_view help, double value) {
  return fmt::format("{} (default: {:g})", help, value);
}

double to_positive(std::string_view text) {
  const double number = to_number(text);
  if (number <= 0) throw UsageError("it must be above 0");
  return number;
}

std::vector<double> to_scales(std::string_view text) {
  std::vector<double> scales;
  for (const std::string& word : to_words(text, 1, text.size())) scales.push_back(to_number(word));
  return in_order(std::move(scales));
}

Beam to_beam(std::string_view text) {
  const auto words = to_words(text, 3, 3);
  const bool upright = parse_number(words[2]) == 0.0;
  return {to_positive_angle(words[0]), to_positive_angle(words[1]),
          upright ? 0 : parse_angle_rad(words[2])};
}

std::string beam_text(const Beam& beam) {
  return fmt::format("{} {} {}", angle_text(beam.major_rad), angle_text(beam.minor_rad),
                     angle_text(beam.position_angle_rad));
}

Beam to_round_beam(std::string_view text) {
  const double width_rad = to_positive_angle(text);
  return {width_rad, width_rad, 0};
}

PsfGrid to_psf_grid(std::string_view text) {
  const auto words = to_words(text, 2, 2);
  return {to_integer(words[0]), to_integer(words[1])};
}

std::string psf_grid_text(const PsfGrid& grid) {
  return fmt::format("{} {}", grid.columns, grid.rows);
}

void append_flags(FlagGroup& group, std::vector<Flag> flags) {
  std::ranges::move(flags, std::back_inserter(group.flags));
}

/// Each of them implies --local-rms.
std::vector<Flag> local_rms_flags(CleanSettings& clean) {
  const auto implying = [&clean](Access access) {
    access.parse = [&clean, parse = std::move(access.parse)](const std::string& text) {
      parse(text);
      if (clean.local_rms_beams == 0) clean.local_rms_beams = default_local_rms_beams;
    };
    access.print = [&clean, print = std::move(access.print)] {
      return clean.local_rms_beams > 0 ? print() : std::nullopt;
    };
    return access;
  };
  LocalRmsSettings& local = clean.local_rms;
  const auto unless_default = [&](auto member, Access access) {
    return printed_if([&local, member] { return local.*member != LocalRmsSettings().*member; },
                      implying(std::move(access)));
  };
  return {
      {"local-rms-method", "NAME",
       "rms (default), or rms-with-min: at least 0.3 of the window's minimum",
       unless_default(&LocalRmsSettings::method,
                      store(local.method, parse_local_rms_method, name_text<LocalRmsMethod>))},
      {"local-rms-strength", "S", "The power of that noise, from 0 to 1 (default: 1)",
       unless_default(&LocalRmsSettings::strength, store(local.strength, to_number, number_text))},
      {"local-rms-image", "FILE", "A map of that noise, in place of a measured one",
       unless_default(&LocalRmsSettings::image, store(local.image))}};
}

std::vector<Flag> cycle_control_flags(CleanSettings& clean) {
  return {{"abs-auto-mask", "FLUX", "As --auto-mask, below this peak",
           store(clean.auto_mask_jy, parse_flux_jy, flux_text)},
          {"auto-mask-nmiter", "N",
           "The maximum number of major cycles inside that mask (default: no limit)",
           store(clean.auto_mask_nmiter, to_integer, number_text)},
          {"major-iteration-mode", "MODE",
           "single (default); dual or full: a cycle goes on inside the mask so far",
           store(clean.mode, parse_major_iteration_mode, name_text<MajorIterationMode>)},
          {"mgain-boosting", "B", "The first cycle leaves (1 - mgain)^B of the peak (default: 1)",
           store(clean.mgain_boosting, to_number, number_text)},
          {"skip-final-iteration", "", "Keep the last minor cycle's residual, and make no true one",
           turn_on(clean.skips_final_iteration)},
          {"clean-border", "PERCENT", "No components within this share of the image from an edge",
           store(clean.border_percent, to_number, number_text)},
          {"horizon-mask", "ANGLE", "No components within this angle of the horizon",
           store(clean.horizon_rad, parse_angle_rad, angle_text)}};
}

std::vector<Flag> joining_flags(PlaneOptions& planes) {
  return {{"deconvolution-channels", "N",
           "Clean so many averages of the joined channels, and fit the rest",
           store(planes.deconvolution_channels, to_integer, number_text)},
          {"squared-channel-joining", "", "Seek peaks in the squares of the joined channels",
           turn_on(planes.squared_channel_joining)},
          {"link-polarizations", "LIST", "Seek peaks in these products, and take them from all",
           store(planes.linked_products, parse_products, format_products)},
          {"dd-psf-grid", "W H", "Clean each cell of such a grid with its own PSF",
           store(planes.psf_grid, to_psf_grid, psf_grid_text), numbers_up_to(2)}};
}

std::vector<Flag> beam_fit_flags(RestoreOptions& restoring) {
  return {{"beam-fitting-size", "F", "Fit the beam in a box of F beams (default: its main lobe)",
           store(restoring.beam_fitting_size, to_positive, number_text)},
          {"fit-beam-with-negatives", "", "Fit the beam to the PSF's negative pixels too (default)",
           choose(restoring.fits_negatives, true)},
          {"fit-beam-without-negatives", "", "Leave those out",
           choose(restoring.fits_negatives, false)}};
}

}  // namespace

FlagGroup ImagingFlags::cycle_group() {
  CleanSettings& clean = options_.clean;
  FlagGroup group{
      "Cleaning",
      {{"niter", "N",
        with_default("The maximum number of components; 0 for a dirty image", clean.niter),
        store(clean.niter, to_integer, number_text)},
       {"nmiter", "N",
        with_default("The maximum number of major cycles; 0 for no limit", clean.nmiter),
        store(clean.nmiter, to_integer, number_text)},
       {"gain", "G", with_default("The share of the peak in each component", clean.gain),
        store(clean.gain, to_number, number_text)},
       {"mgain", "G", with_default("The share of the peak that a cycle removes", clean.mgain),
        store(clean.mgain, to_number, number_text)},
       {"threshold", "FLUX", "Stop at this peak, such as 1mJy, not at the noise",
        store(threshold_jy_, parse_flux_jy, flux_text)},
       {"auto-threshold", "SIGMA",
        "Stop at this multiple of the residual's noise (default: as deep as\nheld-out samples "
        "confirm)",
        store(auto_threshold_sigma_, to_number, number_text)},
       {"fits-mask", "FILE", "Clean only where this image is not zero, or in these DS9 regions",
        store(options_.mask)},
       {"auto-mask", "SIGMA",
        "Below this multiple of the noise, clean only where components\nalready are (then the "
        "default threshold is 1 sigma)",
        store(clean.auto_mask_sigma, to_positive, number_text)},
       {"local-rms",
        "",
        "Weigh peaks against the noise around them",
        {[&clean](const std::string& /*text*/) {
           if (clean.local_rms_beams == 0) clean.local_rms_beams = default_local_rms_beams;
         },
         choose(clean.local_rms_beams, default_local_rms_beams).print}},
       {"local-rms-window", "BEAMS",
        with_default("The width of that neighbourhood", default_local_rms_beams),
        printed_if([&clean] { return clean.local_rms_beams != default_local_rms_beams; },
                   store(clean.local_rms_beams, to_positive, number_text))},
       {"no-negative",
        "",
        "Take no negative components",
        {[&clean](const std::string& /*text*/) {
           if (clean.negatives == Negatives::allow) clean.negatives = Negatives::skip;
         },
         choose(clean.negatives, Negatives::skip).print}},
       {"stop-negative", "", "Stop at the first negative component",
        choose(clean.negatives, Negatives::stop)},
       {"deconvolver", "NAME", list_choices(deconvolvers()),
        store(options_.deconvolver, lower_case, std::identity())}}};
  append_flags(group, local_rms_flags(clean));
  append_flags(group, cycle_control_flags(clean));
  return group;
}

FlagGroup ImagingFlags::clean_group() {
  std::optional<Beam>& beam = options_.beam;
  const auto is_round = [&beam] {
    return beam && beam->major_rad == beam->minor_rad && beam->position_angle_rad == 0;
  };
  const auto width_text = [](const Beam& given) { return angle_text(given.major_rad); };
  FlagGroup group = cycle_group();
  append_flags(group, joining_flags(options_.planes));
  group.flags.insert(
      group.flags.end(),
      {{"clean-steps", "FILE", "Clean in steps, each with its own mask and limits",
        store(options_.clean_steps)},
       {"beam-size", "ANGLE", "A round restoring beam of this width",
        printed_if(is_round, store(beam, to_round_beam, width_text))},
       {"beam-shape", "MAJOR MINOR PA", "Such as 3mas 1mas 160deg (default: fitted to the PSF)",
        printed_if(std::not_fn(is_round), store(beam, to_beam, beam_text)), words_up_to(3)}});
  append_flags(group, beam_fit_flags(options_));
  return group;
}

FlagGroup ImagingFlags::scale_group() {
  Multiscale& multiscale = options_.clean.multiscale;
  const auto implying = [&multiscale](Access access) {
    access.parse = [&multiscale, parse = std::move(access.parse)](const std::string& text) {
      parse(text);
      multiscale.enabled = true;
    };
    return access;
  };
  return {
      "Multi-scale CLEAN (any of these turns it on)",
      {{"multiscale", "", "Clean with components of several sizes", turn_on(multiscale.enabled)},
       {"multiscale-scales", "N,N,...",
        "The sizes in pixels, such as 0,5,12.5 (default: from the baselines)",
        implying(store(multiscale.scales, to_scales, list_text<double>))},
       {"multiscale-scale-bias", "B",
        with_default("Lower values favour larger components", multiscale.bias),
        implying(store(multiscale.bias, to_number, number_text))},
       {"multiscale-max-scales", "N", "The maximum number of sizes to choose (default: no limit)",
        implying(store(multiscale.max_scales, to_integer, number_text))},
       {"multiscale-shape", "NAME", "tapered-quadratic (default) or gaussian",
        implying(store(scale_shape_, parse_scale_shape, name_text<ScaleShape>))}}};
}

FlagGroup ImagingFlags::step_group() {
  FlagGroup group = cycle_group();
  append_flags(group, scale_group().flags);
  return group;
}

}  // namespace uvsplat
