#include "api/clean_steps.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "api/registry.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/text_file.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t most_steps = 1000000;

double to_number(const std::string& word) {
  if (const auto number = parse_number(word)) return *number;
  throw UsageError(fmt::format("'{}' is not a number such as 0.5", printable(word)));
}

int to_count(const std::string& word) {
  const double number = to_number(word);
  if (number >= 0 && number <= 2e9 && number == std::floor(number)) return static_cast<int>(number);
  throw UsageError(fmt::format("'{}' is not a count such as 100", printable(word)));
}

/// Returns whether the name is one that takes no value.
bool set_switch(CleanSettings& settings, const std::string& name) {
  if (name == "multiscale") {
    settings.multiscale.enabled = true;
  } else if (name == "local-rms") {
    if (settings.local_rms_beams == 0) settings.local_rms_beams = usual_local_rms_beams;
  } else if (name == "no-negative" || name == "stop-negative") {
    settings.negatives =
        std::max(settings.negatives, name == "no-negative" ? Negatives::skip : Negatives::stop);
  } else {
    return false;
  }
  return true;
}

void set_value(CleanStep& step, const std::string& name, const std::string& value) {
  CleanSettings& settings = step.settings;
  if (name == "niter" || name == "nmiter") {
    (name == "niter" ? settings.niter : settings.nmiter) = to_count(value);
  } else if (name == "gain" || name == "mgain") {
    (name == "gain" ? settings.gain : settings.mgain) = to_number(value);
  } else if (name == "threshold" || name == "most-noise") {
    (name == "threshold" ? settings.threshold_jy : settings.most_noise_jy) = parse_flux_jy(value);
  } else if (name == "auto-threshold") {
    settings.auto_threshold_sigma = to_number(value);
  } else if (name == "auto-mask" || name == "local-rms-window") {
    (name == "auto-mask" ? settings.auto_mask_sigma : settings.local_rms_beams) = to_number(value);
  } else if (name == "multiscale-scales") {
    settings.multiscale.scales.push_back(to_number(value));
  } else if (name == "multiscale-scale-bias") {
    settings.multiscale.bias = to_number(value);
  } else if (name == "multiscale-max-scales") {
    settings.multiscale.most_scales = to_count(value);
  } else if (name == "multiscale-shape") {
    settings.multiscale.shape = parse_scale_shape(value);
  } else if (name == "deconvolver") {
    step.deconvolver = find_deconvolver(value).name;
  } else if (name == "fits-mask") {
    step.mask = value;
  } else {
    throw UsageError(fmt::format(
        "'{}' is unknown; choose from niter, nmiter, gain, mgain, threshold, auto-threshold, "
        "most-noise, deconvolver, fits-mask, auto-mask, local-rms, local-rms-window, no-negative, "
        "stop-negative, multiscale and its options, and repeat",
        printable(name)));
  }
  if (name.starts_with("multiscale")) settings.multiscale.enabled = true;
}

void add_steps(const std::vector<std::string>& words, const std::filesystem::path& folder,
               std::vector<CleanStep>& steps) {
  CleanStep step{std::string(deconvolvers().front().name)};
  std::size_t repeats = 1;
  for (auto word = words.begin(); word != words.end();) {
    const std::string name = lower_case(*word++);
    if (set_switch(step.settings, name)) continue;
    if (word == words.end()) {
      throw UsageError(fmt::format(
          "'{}' lacks its value; write pairs, such as 'niter 100 gain 0.1'", printable(name)));
    }
    if (name == "repeat") {
      repeats = to_count(*word++);
    } else {
      set_value(step, name, *word++);
    }
    while (name == "multiscale-scales" && word != words.end() && parse_number(*word))
      set_value(step, name, *word++);
  }
  step.settings.multiscale.scales = in_order(std::move(step.settings.multiscale.scales));
  validate(step.settings);
  if (step.settings.niter == 0) throw UsageError("the step takes no components; give it a niter");
  if (steps.size() + repeats > most_steps)
    throw UsageError(fmt::format("that makes over {} steps; repeat it less often", most_steps));
  if (!step.mask.empty()) step.mask = folder / step.mask;
  steps.insert(steps.end(), repeats, step);
}

std::string format_step(const CleanStep& step) {
  const CleanSettings& settings = step.settings;
  std::string text = fmt::format(
      "deconvolver {} niter {} nmiter {} gain {} mgain {} threshold {} auto-threshold {}",
      step.deconvolver, settings.niter, settings.nmiter, settings.gain, settings.mgain,
      settings.threshold_jy, settings.auto_threshold_sigma);
  if (std::isfinite(settings.most_noise_jy))
    text += fmt::format(" most-noise {}", settings.most_noise_jy);
  text += method_words(settings, "");
  if (!step.mask.empty()) text += " fits-mask " + quoted_text(step.mask.string());
  return text;
}

}  // namespace

std::vector<CleanStep> read_clean_steps(const std::filesystem::path& path) {
  std::vector<CleanStep> steps;
  for (const Statement& line : read_statements(path, "clean-steps")) {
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

std::string method_words(const CleanSettings& settings, std::string_view dashes) {
  std::string words;
  const auto add = [&](bool wanted, std::string_view name, const auto&... value) {
    if (!wanted) return;
    words += fmt::format(" {}{}", dashes, name);
    ((words += fmt::format(" {}", value)), ...);
  };
  add(settings.auto_mask_sigma > 0, "auto-mask", settings.auto_mask_sigma);
  add(settings.local_rms_beams > 0, "local-rms-window", settings.local_rms_beams);
  add(settings.negatives == Negatives::skip, "no-negative");
  add(settings.negatives == Negatives::stop, "stop-negative");
  const Multiscale& multiscale = settings.multiscale;
  if (!multiscale.enabled) return words;
  const Multiscale usual;
  add(true, "multiscale");
  add(!multiscale.scales.empty(), "multiscale-scales",
      fmt::format("{}", fmt::join(multiscale.scales, ",")));
  add(multiscale.bias != usual.bias, "multiscale-scale-bias", multiscale.bias);
  add(multiscale.most_scales > 0, "multiscale-max-scales", multiscale.most_scales);
  add(multiscale.shape != usual.shape, "multiscale-shape", name_of(multiscale.shape));
  return words;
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
