#include "cli/parser.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "cli/config_file.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat::cli {
namespace {

const Flag* find_flag(const Command& command, std::string_view name) {
  for (const FlagGroup& group : command.groups) {
    const auto found = std::ranges::find(group.flags, name, &Flag::name);
    if (found != group.flags.end()) return &*found;
  }
  return nullptr;
}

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

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

/// The option that is a slip or two from this name, if any.
const Flag* nearest_flag(const Command& command, std::string_view name) {
  const Flag* nearest = nullptr;
  std::size_t least = std::min<std::size_t>(3, name.size());
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      if (name.size() >= flag.name.size() + least) continue;
      const std::size_t distance = edit_distance(name, flag.name);
      if (distance < least) nearest = &flag;
      least = std::min(least, distance);
    }
  }
  return nearest;
}

std::string unknown_option(const Command& command, std::string_view typed) {
  const Flag* nearest = nearest_flag(
      command, lower_case(typed.substr(std::min(typed.find_first_not_of('-'), typed.size()))));
  return fmt::format("unknown option '{}'; {}", printable(typed),
                     nearest ? fmt::format("did you mean --{}?", nearest->name)
                             : fmt::format("see 'uvsplat {} --help'", command.name));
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
    const Flag* flag = option.starts_with("--") ? find_flag(command, option.substr(2)) : nullptr;
    if (!flag) throw UsageError(unknown_option(command, option));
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

void set_flag(const Flag& flag, const std::string& text, const std::string& where) {
  try {
    flag.set(text);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}--{} {}: {}", where, flag.name, flag.value, error.what()));
  }
}

void apply_config(const Command& command, const CLI::App& app, const std::string& path) {
  const auto is_like_option = [&](std::string_view name) {
    return nearest_flag(command, name) != nullptr;
  };
  for (const ConfigLine& line : read_config_file(path, is_like_option)) {
    const std::string where = fmt::format("{}, line {}: ", path, line.number);
    const Flag* flag = find_flag(command, line.name);
    if (!flag) throw UsageError(where + unknown_option(command, line.name));
    if (line.name == "config") throw UsageError(where + "a config file cannot name another");
    if (app.count("--" + line.name) > 0) continue;
    if (flag->value.empty()) {
      if (is_switched_on(line, where)) flag->set({});
    } else if (line.value.empty()) {
      throw UsageError(
          fmt::format("{0}{1} needs a value: {1} = {2}", where, line.name, flag->value));
    } else {
      set_flag(*flag, line.value, where);
    }
  }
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
  for (const FlagGroup& group : chosen->groups) {
    for (const Flag& flag : group.flags) {
      const CLI::Option& option = *app.get_option("--" + flag.name);
      if (option.count() == 0) continue;
      if (flag.name == "config") apply_config(*chosen, app, option.results().back());
      set_flag(flag, option.results().back(), "");
    }
  }
  return ParsedCommand{&*chosen, invocation};
}

}  // namespace uvsplat::cli
