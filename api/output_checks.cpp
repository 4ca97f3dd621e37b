#include "api/output_checks.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/io/output_file.hpp"

namespace uvsplat {

namespace fs = std::filesystem;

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
       {options.mask, options.data.exclusions, options.clean_steps, options.aterms}) {
    if (!file.empty()) inputs.push_back(file);
  }
  if (fs::path(options.primary_beam.model).has_extension())
    inputs.emplace_back(options.primary_beam.model);
  return inputs;
}

void check_output(const fs::path& output, const ImagingOptions& options) {
  const fs::path target = resolved(output);
  for (const fs::path& input : files_read(options)) {
    const fs::path source = resolved(input);
    if (!source.empty() && std::ranges::mismatch(source, target).in1 == source.end()) {
      throw UsageError(fmt::format("the output {} would change the input {}; choose another name",
                                   output.string(), input.string()));
    }
  }
  check_writable(output);
}

void check_outputs(const std::vector<fs::path>& outputs, const ImagingOptions& options,
                   const RunContext& context) {
  std::set<fs::path> seen;
  for (const fs::path& output : outputs) {
    context.check_stop();
    check_output(output, options);
    if (seen.insert(resolved(output)).second) continue;
    throw UsageError(
        fmt::format("{} would be written twice; give each output its own name", output.string()));
  }
}

}  // namespace uvsplat
