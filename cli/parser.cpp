#include "cli/parser.hpp"

#include <algorithm>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat::cli {
namespace {

/// Turns -j and -j4 into --threads and --threads=4, and leaves any other word as it is.
std::string spelt_out(const Command& command, const std::string& word) {
  const bool is_short = word.size() >= 2 && word[0] == '-' &&
                        word.find_first_not_of("0123456789", 2) == std::string::npos;
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      if (!is_short || flag.letter != word[1]) continue;
      return "--" + flag.name + (word.size() > 2 ? "=" : "") + word.substr(2);
    }
  }
  return word;
}

/// Pairs each option with its words, and sets the command's `arguments` aside. CLI11 cannot tell
/// that the input after "--size 512" is not a height, or that the "-1" after "--weight briggs" is
/// not an option, and it would read a file named "[a,b]" as a list.
FlagTexts read_options(const Command& command, std::span<const std::string> words,
                       std::vector<std::string>& arguments) {
  FlagTexts given;
  for (auto word = words.begin(); word != words.end();) {
    const std::string typed = spelt_out(command, *word++);
    if (typed == "--" || (!typed.empty() && typed == command.last_option)) {
      arguments.insert(arguments.end(), typed == "--" ? word : word - 1, words.end());
      break;
    }
    if (!typed.starts_with('-')) {
      arguments.push_back(typed);
      continue;
    }
    if (typed == "-h" || typed == "--help") {
      given["help"] = "";
      continue;
    }
    const std::size_t equals = typed.find('=');
    const std::string option = typed.substr(0, equals);
    const Flag* flag =
        option.starts_with("--") ? find_flag(command.groups, option.substr(2)) : nullptr;
    if (!flag) throw UsageError(unknown_option(command.groups, command.name, option));
    if (flag->value.empty()) {
      if (option != typed) throw UsageError(fmt::format("{} takes no value", option));
      given[flag->name] = "";
      continue;
    }
    std::vector<std::string> values;
    if (option != typed) values.push_back(typed.substr(equals + 1));
    while (word != words.end() && !word->starts_with("--") &&
           (values.empty() || (flag->takes && flag->takes(values, *word)))) {
      values.push_back(*word++);
    }
    const std::string text = CLI::detail::join(values, " ");
    if (text.empty())
      throw UsageError(fmt::format("{0} needs a value: {0} {1}", option, flag->value));
    given[flag->name] = text;
  }
  if (command.arguments.empty() && !arguments.empty()) {
    throw UsageError(fmt::format("the argument '{}' was not expected; see 'uvsplat {} --help'",
                                 printable(arguments.front()), command.name));
  }
  return given;
}

void add_command(CLI::App& program, const Command& command) {
  CLI::App* app = program.add_subcommand(command.name, command.summary);
  app->footer(command.examples);
  if (!command.arguments.empty()) {
    app->add_option(command.arguments)
        ->description(command.arguments_help)
        ->expected(1, -1)
        ->type_name("");
  }
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      const std::string names =
          (flag.letter != 0 ? fmt::format("-{},--", flag.letter) : "--") + flag.name;
      CLI::Option* option =
          flag.value.empty() ? app->add_flag(names) : app->add_option(names)->type_name(flag.value);
      option->description(flag.help)->group(group.title)->take_last();
    }
  }
}

/// Prints what the --help or --version among these words asks for.
void print_help(std::span<const Command> commands, const std::vector<std::string>& words) {
  CLI::App program("uvsplat: a radio imager that grids with the graphics pipeline", "uvsplat");
  program.set_version_flag("--version", "uvsplat " UVSPLAT_VERSION);
  program.get_formatter()->column_width(34);
  for (const Command& command : commands) add_command(program, command);
  program.require_subcommand(0, 1);
  try {
    program.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    program.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see 'uvsplat {} --help'", printable(error.what()), words[0]));
  }
}

}  // namespace

std::optional<ParsedCommand> parse(std::span<const Command> commands,
                                   const std::vector<std::string>& arguments) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  if (first == "-h" || first == "--help" || first == "--version") {
    print_help(commands, arguments);
    return {};
  }
  const auto chosen = std::ranges::find(commands, first, &Command::name);
  if (chosen == commands.end()) {
    throw UsageError(fmt::format(
        "{}; choose from {}, or see 'uvsplat --help'",
        arguments.empty() ? "no command was given" : "unknown command '" + printable(first) + "'",
        CLI::detail::join(commands, std::mem_fn(&Command::name), ", ")));
  }
  Invocation invocation{.command_line =
                            "uvsplat " + CLI::detail::join(arguments, shell_quoted, " ")};
  const auto words = std::span(arguments).subspan(1);
  if (chosen->parses_itself) {
    invocation.arguments.assign(words.begin(), words.end());
    return ParsedCommand{&*chosen, invocation};
  }
  const FlagTexts given = read_options(*chosen, words, invocation.arguments);
  if (given.contains("help")) {
    print_help(commands, {first, "--help"});
    return {};
  }
  set_flags(chosen->groups, chosen->name, given);
  return ParsedCommand{&*chosen, invocation};
}

}  // namespace uvsplat::cli
