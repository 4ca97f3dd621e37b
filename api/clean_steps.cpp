#include "api/clean_steps.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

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
  } else if (name == "deconvolver") {
    step.deconvolver = find_deconvolver(value).name;
  } else if (name == "fits-mask") {
    step.mask = value;
  } else {
    throw UsageError(fmt::format(
        "'{}' is unknown; choose from niter, nmiter, gain, mgain, threshold, auto-threshold, "
        "most-noise, deconvolver, fits-mask and repeat",
        printable(name)));
  }
}

void add_steps(const std::vector<std::string>& words, const std::filesystem::path& folder,
               std::vector<CleanStep>& steps) {
  if (words.size() % 2 != 0) {
    throw UsageError("a name lacks its value; write pairs, such as 'niter 100 gain 0.1'");
  }
  CleanStep step{std::string(deconvolvers().front().name)};
  std::size_t repeats = 1;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    const std::string name = lower_case(words[i]);
    if (name == "repeat") {
      repeats = to_count(words[i + 1]);
    } else {
      set_value(step, name, words[i + 1]);
    }
  }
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
  if (!step.mask.empty()) text += fmt::format(" fits-mask \"{}\"", step.mask.string());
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
