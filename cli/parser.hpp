#pragma once

#include <optional>
#include <span>

#include "cli/command.hpp"

namespace uvsplat::cli {

struct ParsedCommand {
  const Command* command;
  Invocation invocation;
};

/// Sets the chosen command's flags, from the arguments and then from any --config file. Returns
/// nothing once it has printed help or the version. Throws UsageError.
std::optional<ParsedCommand> parse(std::span<const Command> commands,
                                   const std::vector<std::string>& arguments);

}  // namespace uvsplat::cli
