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

/// Joins each option with its words. CLI11 cannot tell that the input after "--size 512" is not a
/// height, or that the "-1" after "--weight briggs" is not an option. It would also read a file
/// named
/// "[a,b]" as a list, so the command's `arguments` are set aside here.
std::vector<std::string> join_values(const Command& command, std::span<const std::string> words,
                                     std::vector<std::string>& arguments) {
  std::vector<std::string> joined{words.front()};
  for (auto word = words.begin() + 1; word != words.end();) {
    const std::string typed = spelt_out(command, *word++);
    if (typed == "--") {
      arguments.insert(arguments.end(), word, words.end());
      break;
    }
    if (!typed.starts_with('-') || typed == "-h" || typed == "--help") {
      (typed.starts_with('-') ? joined : arguments).push_back(typed);
      continue;
    }
    const std::size_t equals = typed.find('=');
    const std::string option = typed.substr(0, equals);
    const Flag* flag =
        option.starts_with("--") ? find_flag(command.groups, option.substr(2)) : nullptr;
    if (!flag) throw UsageError(unknown_option(command.groups, command.name, option));
    if (flag->value.empty()) {
      if (option != typed) throw UsageError(fmt::format("{} takes no value", option));
      joined.push_back(option);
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
    joined.push_back(fmt::format("{}={}", option, text));
  }
  if (command.arguments.empty() && !arguments.empty()) {
    throw UsageError(fmt::format("the argument '{}' was not expected; see 'uvsplat {} --help'",
                                 printable(arguments.front()), command.name));
  }
  return joined;
}

CLI::App* add_command(CLI::App& program, const Command& command) {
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
  return app;
}

}  // namespace

std::optional<ParsedCommand> parse(std::span<const Command> commands,
                                   const std::vector<std::string>& arguments) {
  CLI::App program("uvsplat: a radio imager that grids with the graphics pipeline", "uvsplat");
  program.set_version_flag("--version", "uvsplat " UVSPLAT_VERSION);
  program.get_formatter()->column_width(34);
  Invocation invocation{.command_line = "uvsplat"};
  for (const std::string& word : arguments) invocation.command_line += " " + shell_quoted(word);
  std::string names;
  for (const Command& command : commands) {
    add_command(program, command);
    names += (names.empty() ? "" : ", ") + command.name;
  }

  const std::string first = arguments.empty() ? "" : arguments.front();
  const auto chosen = std::ranges::find(commands, first, &Command::name);
  if (chosen != commands.end() && chosen->parses_itself) {
    invocation.arguments.assign(arguments.begin() + 1, arguments.end());
    return ParsedCommand{&*chosen, invocation};
  }
  std::vector<std::string> words = arguments;
  if (chosen != commands.end()) {
    words = join_values(*chosen, arguments, invocation.arguments);
  } else if (first != "-h" && first != "--help" && first != "--version") {
    throw UsageError(fmt::format("{}; choose from {}, or see 'uvsplat --help'",
                                 arguments.empty()
                                     ? "no command was given"
                                     : fmt::format("unknown command '{}'", printable(first)),
                                 names));
  }
  program.require_subcommand(0, 1);
  try {
    std::ranges::reverse(words);
    program.parse(words);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return {};
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see 'uvsplat {} --help'", printable(error.what()), first));
  }

  const CLI::App& app = *program.get_subcommand(first);
  FlagTexts given;
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() > 0) given[option->get_lnames().front()] = option->results().back();
  }
  set_flags(chosen->groups, chosen->name, given);
  return ParsedCommand{&*chosen, invocation};
}

}  // namespace uvsplat::cli
