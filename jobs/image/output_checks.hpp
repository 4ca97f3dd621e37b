#pragma once

#include <filesystem>
#include <vector>

#include "engine/core/run_context.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

/// The start of the outputs' names where --name gives none.
std::string default_prefix(const std::filesystem::path& input);

/// The same for every path that leads to one file, whether or not that exists.
std::filesystem::path resolved(const std::filesystem::path& path);

/// The data, masks, beams and other files that the options name.
std::vector<std::filesystem::path> files_read(const ImagingOptions& options);

/// Throws unless `output` can be written without harming anything that the run reads.
void check_output(const std::filesystem::path& output, const ImagingOptions& options);

/// The same for each, and that no two are one file.
void check_outputs(const std::vector<std::filesystem::path>& outputs, const ImagingOptions& options,
                   const RunContext& context = {});

}  // namespace uvsplat
