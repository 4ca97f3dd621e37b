#pragma once

#include <string>
#include <vector>

#include "engine/samples/weighting.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat::cli {

/// A WSClean command line, in the terms of `uvsplat image`, or of `restore` or `draw`.
struct Translation {
  enum class Task { image, predict, restore, draw };

  Task task = Task::image;
  FlagTexts options;  ///< With WSClean's defaults spelt out.
  std::vector<std::string> inputs;
  std::vector<std::string> ignored;  ///< Those that only steer WSClean's internals.
  CellRules cell_rules;
  bool updates_model = true;
  bool psf_only = false;
};

/// Throws a UsageError that names all the options which are unknown or beyond uvsplat, or one that
/// is incomplete.
Translation translate_wsclean(const std::vector<std::string>& words);

/// Which options are taken, and how.
std::string wsclean_help();

}  // namespace uvsplat::cli
