#pragma once

#include <string>
#include <vector>

#include "engine/samples/weighting.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat::cli {

/// A WSClean command line, in the terms of `uvsplat image`.
struct Translation {
  FlagTexts options;  ///< With WSClean's defaults spelt out.
  std::vector<std::string> inputs;
  std::vector<std::string> ignored;  ///< Those that only steer WSClean's internals.
  CellRules cell_rules;
  bool predicts = false;
  bool updates_model = true;
  bool psf_only = false;
};

/// Throws a UsageError that names an option which is unknown, incomplete, or beyond uvsplat.
Translation translate_wsclean(const std::vector<std::string>& words);

/// Which options are taken, and how.
std::string wsclean_help();

}  // namespace uvsplat::cli
