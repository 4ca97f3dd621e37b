#include "jobs/image/clean_steps.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "compute/registry.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/text/text_file.hpp"
#include "jobs/options/imaging_flags.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t max_steps = 1000000;

/// The imaging options that a step takes, and its own.
class StepFlags {
 public:
  explicit StepFlags(const CleanStep& step = {std::string(deconvolvers().front().name)})
      : imaging_(options_of(step)),
        groups_{imaging_.step_group()},
        automatic_depth_(step.automatic_depth) {
    groups_.front().flags.push_back(
        {"automatic-depth", "", "Clean as deep as the data support", turn_on(automatic_depth_)});
    groups_.front().flags.push_back(
        {"most-noise", "FLUX", "An upper limit on the noise estimate",
         store(imaging_.settable().clean.max_noise_jy, parse_flux_jy, flux_text)});
  }
  StepFlags(const StepFlags&) = delete;
  StepFlags& operator=(const StepFlags&) = delete;

  std::span<const FlagGroup> groups() const { return groups_; }

  CleanStep step() const {
    const ImagingOptions options = imaging_.options({});
    return {std::string(find_deconvolver(options.deconvolver).name),
            options.clean,
            options.mask,
            {},
            automatic_depth_};
  }

 private:
  static ImagingOptions options_of(const CleanStep& step) {
    ImagingOptions options;
    options.deconvolver = step.deconvolver;
    options.clean = step.settings;
    options.mask = step.mask;
    if (step.automatic_depth) options.clean.auto_threshold_sigma = 0;
    options.automatic_depth = false;  // A step has no threshold by default.
    return options;
  }

  ImagingFlags imaging_;
  std::vector<FlagGroup> groups_;
  bool automatic_depth_;
};

void add_steps(const std::vector<std::string>& words, const std::filesystem::path& folder,
               std::vector<CleanStep>& steps) {
  StepFlags flags;
  int repeats = 1;
  const Flag repeat{"repeat", "N", "Take the step so many times", store(repeats, to_integer)};
  for (auto word = words.begin(); word != words.end();) {
    const std::string name = lower_case(*word++);
    const Flag* flag = name == repeat.name ? &repeat : find_flag(flags.groups(), name);
    if (!flag) {
      throw UsageError(fmt::format(
          "'{}' is unknown; choose from niter, nmiter, gain, mgain, threshold, auto-threshold, "
          "automatic-depth, most-noise, deconvolver, fits-mask, clean-border, horizon-mask, "
          "abs-auto-mask, "
          "auto-mask, local-rms and multiscale with their options, no-negative, stop-negative, "
          "mgain-boosting, major-iteration-mode, skip-final-iteration, and repeat",
          printable(name)));
    }
    if (!flag->value.empty() && word == words.end()) {
      throw UsageError(
          fmt::format("'{}' lacks its value; write pairs, such as 'niter 100 gain 0.1'", name));
    }
    std::string text = flag->value.empty() ? "" : *word++;
    while (name == "multiscale-scales" && word != words.end() && parse_number(*word))
      text += "," + *word++;
    // Here a 0 may say that these are off.
    if ((name == "auto-mask" || name == "local-rms-window") && parse_number(text) == 0.0) continue;
    set_flag(*flag, text);
  }
  CleanStep step = flags.step();
  validate(step.settings);
  require(step.settings.niter > 0, "the step takes no components; give it a niter");
  const CleanSettings& set = step.settings;
  require(
      !step.automatic_depth ||
          set.threshold_jy + set.auto_threshold_sigma + set.auto_mask_sigma + set.auto_mask_jy == 0,
      "automatic-depth takes the place of the thresholds and of auto-mask; leave it out, or them");
  require(!step.automatic_depth || !set.skips_final_iteration,
          "automatic-depth judges true residuals; leave it out, or skip-final-iteration");
  require(repeats >= 0, "repeat must not be negative");
  if (steps.size() + repeats > max_steps)
    throw UsageError(fmt::format("that makes over {} steps; repeat it less often", max_steps));
  if (!step.mask.empty()) step.mask = folder / step.mask;
  if (std::filesystem::path& map = step.settings.local_rms.image; !map.empty()) map = folder / map;
  steps.insert(steps.end(), repeats, step);
}

std::string format_step(const CleanStep& step) {
  const StepFlags flags(step);
  std::vector<std::string> words;
  for (const auto& [flag, text] : changed_flags(
           flags.groups(), StepFlags().groups(),
           {"niter", "nmiter", "gain", "mgain", "threshold", "auto-threshold", "deconvolver"})) {
    words.push_back(flag->name);
    if (!flag->value.empty()) words.push_back(flag->value == "FILE" ? quoted_text(text) : text);
  }
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace

std::vector<CleanStep> read_clean_steps(const std::filesystem::path& path) {
  std::vector<CleanStep> steps;
  for (const Statement& line :
       read_statements(path, "clean-steps", {"fits-mask \"", "local-rms-image \""})) {
    try {
      add_steps(line.words, path.parent_path(), steps);
    } catch (const UsageError& error) {
      throw InputError(fmt::format("{}: {}", line.place, error.what()));
    }
  }
  if (steps.empty()) {
    throw InputError(
        fmt::format("{}: it has no step; add a line such as 'niter 100 gain 0.1'", path.string()));
  }
  return steps;
}

std::string format_clean_steps(std::span<const CleanStep> steps) {
  std::string text = "uvsplat clean-steps 1\n";
  for (auto first = steps.begin(); first != steps.end();) {
    const auto end = std::find_if(first, steps.end(), [&](const auto& s) { return s != *first; });
    text += format_step(*first);
    text += end - first > 1 ? fmt::format(" repeat {}\n", end - first) : "\n";
    first = end;
  }
  return text;
}

CycleRecord counted_from(const CycleRecord& start, CycleRecord record) {
  record.cycle += start.cycle;
  record.components += start.components;
  return record;
}

}  // namespace uvsplat
