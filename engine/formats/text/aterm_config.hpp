#pragma once

#include <filesystem>
#include <optional>

namespace uvsplat {

/// What one of WSClean's a-term configurations asks for.
struct AtermConfig {
  std::filesystem::path screens;  ///< Of TEC or of diagonal gains; empty for none.
  bool beam = false;
  std::optional<bool> differential;
  std::optional<double> update_s;
};

/// Throws an InputError that names the line, also for an effect that uvsplat lacks.
AtermConfig read_aterm_config(const std::filesystem::path& path);

}  // namespace uvsplat
