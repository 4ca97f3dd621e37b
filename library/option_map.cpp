#include "library/option_map.hpp"

#include <fmt/core.h>

#include "cli/parser.hpp"
#include "engine/core/error.hpp"

namespace uvsplat {

cli::Invocation set_flags(std::vector<cli::FlagGroup> groups, const Options& options,
                          const std::vector<std::filesystem::path>& inputs) {
  if (options.contains("help")) throw UsageError("for help, run 'uvsplat image --help'");
  std::vector<std::string> words{"image"};
  for (const auto& [name, value] : options)
    words.push_back(fmt::format("--{}{}{}", name, value.empty() ? "" : "=", value));
  words.emplace_back("--");
  words.insert(words.end(), inputs.begin(), inputs.end());
  const cli::Command command{.name = "image", .arguments = "INPUT", .groups = std::move(groups)};
  const std::optional<cli::ParsedCommand> parsed = cli::parse({&command, 1}, words);
  return parsed ? parsed->invocation : cli::Invocation();
}

}  // namespace uvsplat
