#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/clean/clean_history.hpp"
#include "engine/clean/clean_settings.hpp"
#include "engine/core/host_image.hpp"

namespace uvsplat {

/// One run of major cycles, which goes on from the model that the step before it left.
struct CleanStep {
  std::string deconvolver;
  CleanSettings settings;
  std::filesystem::path mask;                   ///< Empty for none.
  std::shared_ptr<const HostImage> drawn_mask;  ///< Where no file is named.
  bool automatic_depth = false;                 ///< As in CleanOptions.

  bool operator==(const CleanStep&) const = default;
};

/// At least one step. Masks are found from the file's folder. Throws an InputError that names the
/// line.
std::vector<CleanStep> read_clean_steps(const std::filesystem::path& path);
/// A file's text, which reads back exactly. The masks' names must hold no double quote.
std::string format_clean_steps(std::span<const CleanStep> steps);

/// A record of a step, counted on from `start`, the record of the state that the step began in.
CycleRecord counted_from(const CycleRecord& start, CycleRecord record);

}  // namespace uvsplat
