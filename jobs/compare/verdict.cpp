#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "jobs/compare/comparison.hpp"

namespace uvsplat::compare {
namespace {

/// A gridder's sums over the base cases.
struct Totals {
  std::string gridder;
  double total_seconds = 0;
  double grid_seconds = 0;
  bool qualified = true;
};

std::vector<Totals> rank_gridders(const Comparison& comparison) {
  std::map<std::string, Totals> by_name;
  for (const Timing& timing : comparison.timings) {
    if (timing.setting.sweep != base_sweep) continue;
    Totals& totals = by_name.try_emplace(timing.gridder, Totals{timing.gridder}).first->second;
    totals.qualified =
        totals.qualified && timing.ran() && timing.error <= timing.plan.promised_error();
    totals.total_seconds += timing.seconds(total).median;
    totals.grid_seconds += timing.seconds(grid).median;
  }
  std::vector<Totals> qualified;
  for (const auto& [name, totals] : by_name) {
    if (totals.qualified) qualified.push_back(totals);
  }
  std::ranges::sort(qualified, {}, &Totals::total_seconds);
  return qualified;
}

/// The question that the command is for.
std::string raster_against_compute(std::vector<Totals> field) {
  std::erase_if(field, [](const Totals& one) { return !find_gridder(one.gridder).uses_vulkan(); });
  const auto raster = std::ranges::find(field, "raster", &Totals::gridder);
  if (raster == field.end() || field.size() < 2) return {};
  const double own = raster->grid_seconds;
  field.erase(raster);
  const Totals& rival = *std::ranges::min_element(field, {}, &Totals::grid_seconds);
  return fmt::format(
      "The rasterizer grids in {:.2f} times the time of {}, the fastest compute gridder here.",
      own / rival.grid_seconds, rival.gridder);
}

}  // namespace

Verdict judge(const Comparison& comparison) {
  Verdict verdict;
  if (comparison.device.empty())
    verdict.sentences.emplace_back("There is no usable Vulkan device.");
  if (comparison.software) {
    verdict.sentences.push_back(fmt::format(
        "{} is a software driver that runs on the CPU, so these times say nothing about a GPU.",
        comparison.device));
  }
  const bool same_device =
      !comparison.device.empty() && comparison.opengl_device.starts_with(comparison.device);
  if (!comparison.opengl_device.empty() && !same_device) {
    verdict.sentences.push_back(
        fmt::format("raster-gl ran on {}{}.", comparison.opengl_device,
                    comparison.opengl_software ? ", which is a software driver" : ""));
  }
  const auto coarse = std::ranges::find_if(comparison.timings, [](const Timing& timing) {
    return timing.ran() && timing.setting.projects && timing.plan.lookup == KernelLookup::nearest;
  });
  if (coarse != comparison.timings.end()) {
    verdict.sentences.push_back(fmt::format(
        "Tables read at the nearest entry are coarse: these are held to their own predicted error "
        "of {:.1e}, and not to the epsilon.",
        coarse->plan.promised_error()));
  }
  const std::vector<Totals> field = rank_gridders(comparison);
  if (std::string sentence = raster_against_compute(field); !sentence.empty())
    verdict.sentences.push_back(std::move(sentence));
  if (field.empty()) {
    verdict.sentences.emplace_back("No gridder ran within its error, so none is recommended.");
    return verdict;
  }
  verdict.gridder = field.front().gridder;
  verdict.sentences.push_back(fmt::format(
      "Recommended: --gridder {}{}.", verdict.gridder,
      field.size() == 1
          ? ""
          : fmt::format(", which is {:.2f} times as fast in all as the next, {}",
                        field[1].total_seconds / field[0].total_seconds, field[1].gridder)));
  return verdict;
}

}  // namespace uvsplat::compare
