#include "jobs/image/output_checks.hpp"

#include <map>
#include <unordered_set>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/formats/output_file.hpp"

namespace uvsplat {

namespace fs = std::filesystem;

namespace {

bool is_plain_file_or_absent(const fs::path& path) {
  std::error_code ignored;
  const fs::file_type type = fs::symlink_status(path, ignored).type();
  return path.has_filename() &&
         (type == fs::file_type::regular || type == fs::file_type::not_found);
}

}  // namespace

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  const fs::path whole = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  return whole.has_filename() ? whole : whole.parent_path();
}

std::string default_prefix(const fs::path& input) {
  std::error_code ignored;
  fs::path name = fs::absolute(input, ignored).lexically_normal();
  if (!name.has_filename()) name = name.parent_path();
  if (name.extension() == ".gz") name = name.stem();
  return name.stem().string();
}

std::vector<fs::path> files_read(const ImagingOptions& options) {
  std::vector<fs::path> inputs = options.data.inputs;
  for (const fs::path& file :
       {options.mask, options.data.exclusions, options.clean_steps, options.aterms, options.feather,
        options.data.selection.gains.file, options.facets.regions, options.clean.local_rms.image}) {
    if (!file.empty()) inputs.push_back(file);
  }
  inputs.insert(inputs.end(), options.facets.solutions.begin(), options.facets.solutions.end());
  if (fs::path(options.primary_beam.model).has_extension())
    inputs.emplace_back(options.primary_beam.model);
  return inputs;
}

void check_output(const fs::path& output, const ImagingOptions& options) {
  check_outputs({output}, options);
}

void check_outputs(const std::vector<fs::path>& outputs, const ImagingOptions& options,
                   const RunContext& context) {
  std::map<fs::path, fs::path> inputs;  // By what they resolve to.
  for (const fs::path& input : files_read(options)) inputs.emplace(resolved(input), input);
  inputs.erase(fs::path());
  const auto refuse_if_input = [&](const fs::path& output, const fs::path& place) {
    const auto input = inputs.find(place);
    if (input == inputs.end()) return;
    throw UsageError(fmt::format("the output {} would change the input {}; choose another name",
                                 output.string(), input->second.string()));
  };
  // A cube has thousands of files in one folder, which need be resolved and tried only once.
  std::map<std::string, fs::path> good_folders;
  std::unordered_set<std::string> seen;
  for (const fs::path& output : outputs) {
    context.check_stop();
    const auto folder = good_folders.find(output.parent_path());
    const bool is_plain = is_plain_file_or_absent(output);
    const bool is_known = is_plain && folder != good_folders.end();
    const fs::path target = is_known ? folder->second / output.filename() : resolved(output);
    refuse_if_input(output, target);
    if (!is_known) {
      for (fs::path above = target; above.has_relative_path();)
        refuse_if_input(output, above = above.parent_path());
      check_writable(output);
      if (is_plain) good_folders[output.parent_path()] = target.parent_path();
    }
    if (seen.insert(target).second) continue;
    throw UsageError(
        fmt::format("{} would be written twice; give each output its own name", output.string()));
  }
}

}  // namespace uvsplat
