#include "jobs/options/imaging_flags.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "compute/registry.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "jobs/options/line_flags.hpp"

namespace uvsplat {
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

std::vector<std::string> to_names(std::string_view text) {
  return split_words(text, ", /");
}

std::string range_text(const IndexRange& range) {
  return fmt::format("{} {}", range.begin, range.end);
}

Access size_access(ImagingOptions& options) {
  const auto parse = [&options](const std::string& text) {
    const auto words = to_words(text, 1, 2);
    options.width = to_integer(words.front());
    options.height = to_integer(words.back());
    require(options.width >= 1 && options.height >= 1, "a side must be at least 1 pixel");
  };
  return {parse, [&options] { return fmt::format("{} {}", options.width, options.height); }};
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

Access scheme_access(Weighting& weighting) {
  return {[&weighting](const std::string& text) { set_scheme(weighting, text); },
          [&weighting] {
            return weighting.scheme == WeightScheme::briggs
                       ? "briggs " + number_text(weighting.robustness)
                       : describe_scheme(weighting);
          }};
}

ScaleShape default_scale_shape(const ImagingOptions& options) {
  // A source list can only name Gaussians.
  return options.save_source_list && options.clean.multiscale.enabled ? ScaleShape::gaussian
                                                                      : Multiscale().shape;
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

}  // namespace

Flag shift_flag(std::string help, std::optional<SkyDirection>& centre) {
  const auto to_direction = [](std::string_view text) {
    const auto words = to_words(text, 2, 2);
    return SkyDirection{parse_right_ascension_rad(words[0]), parse_declination_rad(words[1])};
  };
  const auto direction_text = [](const SkyDirection& direction) {
    return angle_text(direction.ra_rad) + " " + angle_text(direction.dec_rad);
  };
  return {"shift", "RA DEC", std::move(help), store(centre, to_direction, direction_text),
          words_up_to(2)};
}

Flag model_column_flag(Selection& selection) {
  const auto to_column = [](const std::string& name) {
    const auto is_plain = [](unsigned char letter) { return letter > ' ' && letter <= '~'; };
    require(std::ranges::all_of(name, is_plain), "a column's name is one word of ASCII");
    return name;
  };
  return {"model-column", "NAME", "Where a Measurement Set has its model (default: MODEL_DATA)",
          store(selection.model_column, to_column, std::identity())};
}

Flag device_flag(std::string& selector) {
  return {"device", "N|NAME", "See 'uvsplat devices' (default: the fastest kind)", store(selector)};
}

Flag threads_flag(int& threads) {
  return {.name = "threads",
          .value = "N",
          .help = "The maximum number of threads (default: one on each core)",
          .access = store(threads, to_integer, number_text),
          .letter = 'j'};
}

gpu::DeviceOptions with_environment(gpu::DeviceOptions device) {
  device.strict = is_set("UVSPLAT_STRICT");
  device.as_gpu = is_set("UVSPLAT_AS_GPU");
  device.validate = is_set("UVSPLAT_VALIDATE");
  return device;
}

FlagGroup selection_flags(DataOptions& options) {
  Selection& selection = options.selection;
  return {"Selection",
          {{"field", "N|NAME", "The field, where there are several", store(selection.field)},
           {"spws", "N,N,...", "Spectral windows or IFs, from 0",
            store(selection.windows, to_integers, list_text<int>)},
           channel_range_flag(selection),
           {"interval", "START END", "Time steps from START up to, but without, END",
            store(selection.interval, to_range, range_text), numbers_up_to(2)},
           {"minuv-l", "LENGTH", "The shortest baseline, in wavelengths",
            store(options.uv_range.min, to_number, number_text)},
           {"maxuv-l", "LENGTH", "The longest baseline, in wavelengths",
            store(options.uv_range.max, to_number, number_text)},
           {"exclude-antennas", "N,N,...", "Leave out the baselines of these antennas, from 0",
            store(options.excluded_antennas, to_integers, list_text<int>)},
           {"exclusions", "FILE", "Leave out the samples that this file describes",
            store(options.exclusions)},
           {"data-column", "NAME", "Default: CORRECTED_DATA if present, else DATA",
            store(selection.data_column)},
           {"gains", "FILE", "Divide the data by the gains of this H5parm",
            store(selection.gains.file)},
           {"gains-tables", "NAME,...",
            "Its solset and soltabs to take (default: all of its only solset)",
            store(selection.gains.tables, to_names, list_text<std::string>)},
           {"subtract-model", "", "Take the model column from the data",
            turn_on(selection.subtract_model)},
           model_column_flag(selection),
           {"ignore-calibration-tables", "", "Take UVFITS data without their SN, CL and BP tables",
            turn_on(selection.ignore_calibration_tables)}}};
}

FlagGroup ImagingFlags::selection_group() {
  FlagGroup group = selection_flags(options_.data);
  UvRange& range_m = options_.data.baseline_range_m;
  group.flags.insert(std::ranges::find(group.flags, "exclude-antennas", &Flag::name),
                     {{"minuvw-m", "METRES", "The shortest baseline, by its whole length",
                       store(range_m.min, to_number, number_text)},
                      {"maxuvw-m", "METRES", "The longest baseline, by its whole length",
                       store(range_m.max, to_number, number_text)}});
  return group;
}

FlagGroup ImagingFlags::image_group() {
  return {
      "Image",
      {{"size", "W [H]", "Pixels (default: from the data)", size_access(options_),
        numbers_up_to(2)},
       {"scale", "ANGLE", "A pixel's size, such as 0.2mas (default: from the data)",
        store(options_.scale_rad, to_positive_angle, angle_text)},
       {"weight", "SCHEME", "natural, uniform or briggs R (default: briggs 0.5)",
        scheme_access(options_.weighting), numbers_up_to(2)},
       {"taper-gaussian", "ANGLE", "Smooth with a Gaussian of this full width",
        store(options_.weighting.taper_rad, parse_angle_rad, angle_text)},
       {"taper-tukey", "WIDTH", "Fade weights out over so many wavelengths below --maxuv-l",
        store(options_.weighting.tukey.outer, to_number, number_text)},
       {"taper-inner-tukey", "WIDTH", "Fade them in over so many above --minuv-l",
        store(options_.weighting.tukey.inner, to_number, number_text)},
       {"weight-padding", "FACTOR", "Count density as for an image so much wider (default: 1.2)",
        store(options_.weighting.padding, to_number, number_text)},
       shift_flag("A new phase centre, such as 12h30m49.4s 12d23m28s", options_.data.shift),
       {"circular-beam", "", "Restore with a round beam of the fitted one's area",
        turn_on(options_.circular_beam)}}};
}

FlagGroup ImagingFlags::device_group() {
  return {"Gridding",
          {{"gridder", "NAME",
            list_choices(gridders(), "auto: the quickest that was measured here (default)"),
            store(options_.gridder, lower_case, std::identity())},
           device_flag(options_.device.selector),
           {"epsilon", "E",
            "The maximum relative error: 1e-2 to 1e-5, or to 1e-10 on the CPU\n(default: 1e-4)",
            store(epsilon_, to_number, number_text)},
           {"bin-cap", "N",
            "For gather: the maximum number of samples in a bin; the CPU grids the rest",
            store(options_.kernel.bin_cap, to_count, number_text)},
           {"force", "", "Run the direct gridder however long it takes", turn_on(options_.force)},
           threads_flag(options_.threads)}};
}

FlagGroup kernel_flags(KernelRequest& request) {
  const auto to_padding = [](std::string_view text) {
    const double padding = to_number(text);
    if (padding < 1) throw UsageError("it must be at least 1");
    return padding;
  };
  const auto shape_text = [](KernelShape shape) { return name_of(shape).name; };
  return {"Kernel (setting these replaces the epsilon with a predicted error)",
          {{"kernel", "NAME", list_choices(kernel_names()),
            store(request.shape, parse_kernel_shape, shape_text)},
           {"support", "CELLS", fmt::format("The kernel's width, 1 to {}", max_support),
            store(request.support, to_count, number_text)},
           {"padding", "FACTOR",
            fmt::format("The grid's size over the image's, 1 to {:g}", max_padding),
            store(request.padding, to_padding, number_text)},
           {"kernel-lookup", "HOW", "nearest or linear in a table, or analytic",
            store(request.lookup, parse_kernel_lookup, name_text<KernelLookup>)},
           {"oversampling", "N",
            fmt::format("The table's entries a cell, 1 to {0} (default: {0})", max_oversampling),
            store(request.oversampling, to_count, number_text)}}};
}

std::vector<FlagGroup> ImagingFlags::groups() {
  return {image_group(),
          clean_group(),
          scale_group(),
          plane_flags(options_.planes, options_.data.selection.products),
          selection_group(),
          device_group(),
          kernel_flags(options_.kernel)};
}

FlagGroup ImagingFlags::pick(std::string title, std::initializer_list<std::string_view> names) {
  std::vector<FlagGroup> all = groups();
  all.push_back(wide_field_flags(options_));
  FlagGroup picked{std::move(title)};
  for (const std::string_view name : names) picked.flags.push_back(*find_flag(all, name));
  return picked;
}

ImagingFlags::ImagingFlags(const ImagingOptions& options) : options_(options) {
  CleanSettings& clean = options_.clean;
  // Any of the options for scales would turn them on.
  if (!clean.multiscale.enabled) clean.multiscale = {};
  if (options.epsilon != default_epsilon(options.method.w)) epsilon_ = options.epsilon;
  if (clean.multiscale.shape != default_scale_shape(options)) scale_shape_ = clean.multiscale.shape;
  if (options.automatic_depth) return;
  threshold_jy_ = clean.threshold_jy;
  auto_threshold_sigma_ = clean.auto_threshold_sigma;
}

ImagingOptions ImagingFlags::options(const Invocation& invocation) const {
  ImagingOptions options = options_;
  options.data.inputs.assign(invocation.arguments.begin(), invocation.arguments.end());
  options.command_line = invocation.command_line;
  options.epsilon = epsilon_.value_or(default_epsilon(options.method.w));
  CleanSettings& clean = options.clean;
  clean.multiscale.shape = scale_shape_.value_or(default_scale_shape(options));
  clean.threshold_jy = threshold_jy_.value_or(0);
  if (clean.auto_mask_jy > 0) clean.auto_threshold_sigma = 1;
  if (clean.auto_mask_sigma > 0)
    clean.auto_threshold_sigma = default_sigma_under(clean.auto_mask_sigma);
  clean.auto_threshold_sigma =
      auto_threshold_sigma_.value_or(threshold_jy_ ? 0 : clean.auto_threshold_sigma);
  options.automatic_depth = !threshold_jy_ && !auto_threshold_sigma_ && !clean.has_auto_mask();
  if (options.facets.any() && lower_case(options.gridder) == "auto") options.gridder = "cpu";
  options.device = with_environment(options.device);
  return options;
}

}  // namespace uvsplat
