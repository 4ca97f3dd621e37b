#include "library/option_map.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "cli/parser.hpp"
#include "engine/core/error.hpp"

namespace uvsplat {

cli::Invocation set_flags(std::vector<cli::FlagGroup> groups, const Options& options,
                          const std::vector<std::filesystem::path>& inputs) {
  if (options.contains("help")) throw UsageError("for help, run 'uvsplat image --help'");
  std::vector<std::string> words{"image"};
  const auto is_switch = [&](const std::string& name) {
    return std::ranges::any_of(groups, [&](const cli::FlagGroup& group) {
      const auto flag = std::ranges::find(group.flags, name, &cli::Flag::name);
      return flag != group.flags.end() && flag->value.empty();
    });
  };
  for (const auto& [name, value] : options) {
    if (!is_switch(name) || (value != "true" && value != "false")) {
      words.push_back(fmt::format("--{}{}{}", name, value.empty() ? "" : "=", value));
    } else if (value == "true") {
      words.push_back(fmt::format("--{}", name));
    } else if (const std::string opposite = fmt::format("no-{}", name); is_switch(opposite)) {
      words.push_back(fmt::format("--{}", opposite));
    }
  }
  words.emplace_back("--");
  words.insert(words.end(), inputs.begin(), inputs.end());
  const cli::Command command{.name = "image", .arguments = "INPUT", .groups = std::move(groups)};
  const std::optional<cli::ParsedCommand> parsed = cli::parse({&command, 1}, words);
  return parsed ? parsed->invocation : cli::Invocation();
}

}  // namespace uvsplat
