#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "jobs/compare/comparison.hpp"

namespace uvsplat::compare {
namespace {

/// A gridder's sums over the base cases.
struct Standing {
  std::string gridder;
  double total_seconds = 0;
  double grid_seconds = 0;
  bool qualified = true;
};

std::vector<Standing> standings(const Comparison& comparison) {
  std::map<std::string, Standing> by_name;
  for (const Heat& heat : comparison.heats) {
    if (heat.setting.sweep != base_sweep) continue;
    Standing& standing = by_name.try_emplace(heat.gridder, Standing{heat.gridder}).first->second;
    standing.qualified =
        standing.qualified && heat.ran() && heat.error <= heat.plan.promised_error();
    standing.total_seconds += heat.seconds(total).median;
    standing.grid_seconds += heat.seconds(grid).median;
  }
  std::vector<Standing> qualified;
  for (const auto& [name, standing] : by_name) {
    if (standing.qualified) qualified.push_back(standing);
  }
  std::ranges::sort(qualified, {}, &Standing::total_seconds);
  return qualified;
}

/// The question that the command is for.
std::string raster_against_compute(std::vector<Standing> field) {
  std::erase_if(field,
                [](const Standing& one) { return !find_gridder(one.gridder).uses_vulkan(); });
  const auto raster = std::ranges::find(field, "raster", &Standing::gridder);
  if (raster == field.end() || field.size() < 2) return {};
  const double own = raster->grid_seconds;
  field.erase(raster);
  const Standing& rival = *std::ranges::min_element(field, {}, &Standing::grid_seconds);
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
  const auto coarse = std::ranges::find_if(comparison.heats, [](const Heat& heat) {
    return heat.ran() && heat.setting.projects && heat.plan.lookup == KernelLookup::nearest;
  });
  if (coarse != comparison.heats.end()) {
    verdict.sentences.push_back(fmt::format(
        "Tables read at the nearest entry are coarse: these are held to their own predicted error "
        "of {:.1e}, and not to the epsilon.",
        coarse->plan.promised_error()));
  }
  const std::vector<Standing> field = standings(comparison);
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
