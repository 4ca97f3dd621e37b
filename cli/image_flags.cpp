#include "cli/image_flags.hpp"

#include <cstdlib>

#include <fmt/core.h>

#include "api/registry.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat::cli {
namespace {

IndexRange to_range(std::string_view text) {
  const auto words = to_words(text, 2, 2);
  return {to_integer(words[0]), to_integer(words[1])};
}

std::vector<int> to_integers(std::string_view text) {
  std::vector<int> numbers;
  for (const std::string& word : to_words(text, 1, text.size()))
    numbers.push_back(to_integer(word));
  return numbers;
}

void set_size(ImagingOptions& options, std::string_view text) {
  const auto words = to_words(text, 1, 2);
  options.width = to_integer(words.front());
  options.height = to_integer(words.back());
  if (options.width < 1 || options.height < 1) throw UsageError("a side must be at least 1 pixel");
}

void set_scheme(Weighting& weighting, std::string_view text) {
  const auto words = to_words(text, 1, 2);
  const std::string scheme = lower_case(words[0]);
  if (scheme == "briggs" && words.size() == 2) {
    weighting.scheme = WeightScheme::briggs;
    weighting.robustness = to_number(words[1]);
  } else if (words.size() == 1 && (scheme == "natural" || scheme == "uniform")) {
    weighting.scheme = scheme == "natural" ? WeightScheme::natural : WeightScheme::uniform;
  } else {
    throw UsageError(
        fmt::format("'{}' is not natural, uniform, or briggs and a robustness, such as briggs 0.5",
                    printable(text)));
  }
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

}  // namespace

double to_positive_angle(std::string_view text) {
  const double angle = parse_angle_rad(text);
  if (angle <= 0) throw UsageError("the angle must be positive");
  return angle;
}

int to_count(std::string_view text) {
  const int count = to_integer(text);
  if (count < 1) throw UsageError("it must be at least 1");
  return count;
}

double to_memory(std::string_view text) {
  const double bytes = parse_bytes(text);
  if (bytes <= 0) throw UsageError("it must be positive");
  return bytes;
}

Flag shift_flag(std::string help, std::optional<SkyDirection>& centre) {
  const auto to_direction = [](std::string_view text) {
    const auto words = to_words(text, 2, 2);
    return SkyDirection{parse_right_ascension_rad(words[0]), parse_declination_rad(words[1])};
  };
  return {"shift", "RA DEC", std::move(help), store(centre, to_direction), words_up_to(2)};
}

FlagGroup selection_flags(DataOptions& options) {
  Selection& selection = options.selection;
  return {
      "Selection",
      {{"field", "N|NAME", "The field, where there are several", store(selection.field)},
       {"spws", "N,N,...", "Spectral windows or IFs, from 0",
        store(selection.windows, to_integers)},
       {"channel-range", "START END", "Channels from START up to, but without, END",
        store(selection.channels, to_range), numbers_up_to(2)},
       {"interval", "START END", "Time steps from START up to, but without, END",
        store(selection.interval, to_range), numbers_up_to(2)},
       {"minuv-l", "LENGTH", "The shortest baseline, in wavelengths",
        store(options.uv_range.min, to_number)},
       {"maxuv-l", "LENGTH", "The longest baseline, in wavelengths",
        store(options.uv_range.max, to_number)},
       {"exclude-antennas", "N,N,...", "Leave out the baselines of these antennas, from 0",
        store(options.excluded_antennas, to_integers)},
       {"exclusions", "FILE", "Leave out the samples that this file describes",
        store(options.exclusions)},
       {"data-column", "NAME", "Default: CORRECTED_DATA if present, else DATA",
        store(selection.data_column)},
       {"subtract-model", "", "Take MODEL_DATA from the data", turn_on(selection.subtract_model)},
       {"ignore-calibration-tables", "", "Take UVFITS data without their SN, CL and BP tables",
        turn_on(selection.ignore_calibration_tables)}}};
}

FlagGroup ImagingFlags::image_group() {
  return {"Image",
          {{"size", "W [H]", "Pixels (default: from the data)",
            [this](const std::string& text) { set_size(options_, text); }, numbers_up_to(2)},
           {"scale", "ANGLE", "A pixel's size, such as 0.2mas (default: from the data)",
            store(options_.scale_rad, to_positive_angle)},
           {"weight", "SCHEME", "natural, uniform or briggs R (default: briggs 0.5)",
            [this](const std::string& text) { set_scheme(options_.weighting, text); },
            numbers_up_to(2)},
           {"taper-gaussian", "ANGLE", "Smooth with a Gaussian of this full width",
            store(options_.weighting.taper_rad, parse_angle_rad)},
           shift_flag("A new phase centre, such as 12h30m49.4s 12d23m28s", options_.data.shift),
           {"circular-beam", "", "Restore with a round beam of the fitted one's area",
            turn_on(options_.circular_beam)}}};
}

FlagGroup ImagingFlags::device_group() {
  return {
      "Gridding",
      {{"gridder", "NAME",
        list_choices(gridders(), "auto: raster on a GPU, and otherwise cpu (default)"),
        store(options_.gridder, lower_case)},
       {"device", "N|NAME", "See 'uvsplat devices' (default: the fastest kind)",
        store(options_.device.selector)},
       {"epsilon", "E", "The most relative error, 1e-2 to 1e-5, or to 1e-10 on cpu (default: 1e-4)",
        store(epsilon_, to_number)},
       {"bin-cap", "N", "For gather: the most samples in a bin; the CPU grids the rest",
        store(options_.kernel.bin_cap, to_count)},
       {"force", "", "Run the direct gridder however long it takes", turn_on(options_.force)},
       {.name = "threads",
        .value = "N",
        .help = "The most threads (default: one on each core)",
        .set = store(options_.threads, to_integer),
        .letter = 'j'}}};
}

FlagGroup kernel_flags(KernelRequest& request) {
  const auto to_padding = [](std::string_view text) {
    const double padding = to_number(text);
    if (padding < 1) throw UsageError("it must be at least 1");
    return padding;
  };
  return {
      "Kernel (setting these replaces the epsilon with a predicted error)",
      {{"kernel", "NAME", list_choices(kernel_names()), store(request.shape, parse_kernel_shape)},
       {"support", "CELLS", fmt::format("The kernel's width, 1 to {}", most_support),
        store(request.support, to_count)},
       {"padding", "FACTOR",
        fmt::format("The grid's size over the image's, 1 to {:g}", most_padding),
        store(request.padding, to_padding)},
       {"kernel-lookup", "HOW", "nearest or linear in a table, or analytic",
        store(request.lookup, parse_kernel_lookup)},
       {"oversampling", "N",
        fmt::format("The table's entries a cell, 1 to {0} (default: {0})", most_oversampling),
        store(request.oversampling, to_count)}}};
}

std::vector<FlagGroup> ImagingFlags::groups() {
  return {image_group(),
          clean_group(),
          scale_group(),
          plane_flags(options_.planes, options_.data.selection.products),
          selection_flags(options_.data),
          device_group(),
          kernel_flags(options_.kernel)};
}

ImagingOptions ImagingFlags::options(const Invocation& invocation) const {
  ImagingOptions options = options_;
  options.data.inputs.assign(invocation.arguments.begin(), invocation.arguments.end());
  options.command_line = invocation.command_line;
  options.epsilon = epsilon_.value_or(usual_epsilon(options.method.w));
  complete_cleaning(options);
  options.device.strict = is_set("UVSPLAT_STRICT");
  options.device.as_gpu = is_set("UVSPLAT_AS_GPU");
  options.device.validate = is_set("UVSPLAT_VALIDATE");
  return options;
}

}  // namespace uvsplat::cli
