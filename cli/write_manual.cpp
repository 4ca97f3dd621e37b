// Run by the build: writes the man page, the option reference and the shells' completions from
// the commands' own tables.

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <sstream>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "engine/formats/output_file.hpp"

namespace uvsplat::cli {
namespace {

/// Each line as text, whatever it starts with.
std::string roff(const std::string& text, std::string_view between = "\n.br\n") {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    std::string& escaped = lines.emplace_back("\\&");
    for (const char letter : line) {
      if (letter == '-' || letter == '\\') escaped += '\\';
      escaped += letter;
    }
  }
  return fmt::format("{}", fmt::join(lines, between));
}

std::string man_page(const std::vector<Command>& commands) {
  std::string page =
      ".TH UVSPLAT 1 \"\" \"uvsplat " UVSPLAT_VERSION
      "\"\n.SH NAME\n"
      "uvsplat \\- a radio imager that grids with the graphics pipeline\n"
      ".SH SYNOPSIS\n.B uvsplat\n.I COMMAND\n[\\fIOPTION\\fR...] [\\fIFILE\\fR...]\n.SH COMMANDS\n";
  for (const Command& command : commands)
    page += fmt::format(".TP\n.B {}\n{}\n", command.name, roff(command.summary));
  for (const Command& command : commands) {
    page += fmt::format(
        ".SH \"uvsplat {} {}\"\n{}\n", command.name, command.arguments,
        roff(command.arguments_help.empty() ? command.summary : command.arguments_help));
    for (const FlagGroup& group : command.groups) {
      page += fmt::format(".SS {}\n", roff(group.title));
      for (const Flag& flag : group.flags) {
        page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff("--" + flag.name),
                            roff(flag.value), roff(flag.help));
      }
    }
    if (!command.examples.empty())
      page += fmt::format(".PP\n.nf\n{}\n.fi\n", roff(command.examples, "\n"));
  }
  return page +
         ".SH \"EXIT STATUS\"\n0 done, 2 usage, 3 input that cannot be used, 4 device, memory or "
         "disk, 130 interrupted, 1 anything else.\n.SH \"SEE ALSO\"\nThe manual, in "
         "share/doc/uvsplat under the installation's prefix.\n";
}

/// As one cell of a table.
std::string markdown(std::string_view text, bool as_code = false) {
  std::string cell;
  for (const char letter : text) {
    if (letter == '|' ||
        (!as_code && std::string_view("*_<[\\").find(letter) != std::string_view::npos))
      cell += '\\';
    cell += letter == '\n' ? "<br>" : std::string(1, letter);
  }
  return cell;
}

/// An option that several commands share is described under the first.
std::string options_page(const std::vector<Command>& commands) {
  std::string page =
      "# Options\n\nThis page lists the options of every command. It is made from the same tables "
      "as `--help`.\n"
      "[Conventions](conventions.md) explains how to write units.\n\n| Command | What it does "
      "|\n|---|---|\n";
  for (const Command& command : commands)
    page +=
        fmt::format("| [`{0}`](#uvsplat-{0}) | {1} |\n", command.name, markdown(command.summary));
  std::map<std::string, std::string> command_of_row;
  for (const Command& command : commands) {
    page += fmt::format("\n## uvsplat {}\n\n{}.\n", command.name, markdown(command.summary));
    if (!command.arguments.empty() && !command.arguments_help.empty())
      page += fmt::format("\n`{}`: {}.\n", command.arguments, markdown(command.arguments_help));
    if (command.parses_itself)
      page += "\n[Coming from WSClean](wsclean.md) describes its options.\n";
    std::map<std::string, std::vector<std::string>> shared;
    for (const FlagGroup& group : command.groups) {
      std::string rows;
      for (const Flag& flag : group.flags) {
        const std::string row = fmt::format(
            "| `{}--{}{}{}` | {} |\n", flag.letter != 0 ? fmt::format("-{}, ", flag.letter) : "",
            flag.name, flag.value.empty() ? "" : " ", markdown(flag.value, true),
            markdown(flag.help));
        if (const auto [first, is_new] = command_of_row.try_emplace(row, command.name); is_new) {
          rows += row;
        } else {
          shared[first->second].push_back(fmt::format("`--{}`", flag.name));
        }
      }
      if (!rows.empty())
        page += fmt::format("\n### {}\n\n| Option | Meaning |\n|---|---|\n{}", group.title, rows);
    }
    for (const auto& [other, names] : shared)
      page += fmt::format("\nAs for [`{0}`](#uvsplat-{0}): {1}.\n", other, fmt::join(names, ", "));
  }
  return page;
}

/// Shell code that sets `choices` for the command in `$command`.
std::string choices_by_command(const std::vector<Command>& commands) {
  std::string code = "  case $command in\n";
  std::string names;
  for (const Command& command : commands) {
    std::string flags = "--help";
    for (const FlagGroup& group : command.groups) {
      for (const Flag& flag : group.flags) flags += fmt::format(" --{}", flag.name);
    }
    code += fmt::format("    {}) choices='{}' ;;\n", command.name, flags);
    names += fmt::format("{} ", command.name);
  }
  return fmt::format("{}    '') choices='{}--help --version' ;;\n  esac\n", code, names);
}

std::string bash_completion(const std::vector<Command>& commands) {
  return fmt::format(R"(_uvsplat() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} command='' choices=''
  ((COMP_CWORD > 1)) && command=${{COMP_WORDS[1]}}
{}  COMPREPLY=()
  [[ -n $command && $word != -* ]] || mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}}
complete -o default -F _uvsplat uvsplat
)",
                     choices_by_command(commands));
}

std::string zsh_completion(const std::vector<Command>& commands) {
  return fmt::format(R"(#compdef uvsplat
  local command='' choices=''
  ((CURRENT > 2)) && command=$words[2]
{}  if [[ -n $command && $PREFIX != -* ]]; then _files; else compadd -- ${{=choices}}; fi
)",
                     choices_by_command(commands));
}

}  // namespace
}  // namespace uvsplat::cli

int main() try {
  using namespace uvsplat;
  const std::vector<cli::Command> commands = cli::all_commands();
  write_text_file("uvsplat.1", cli::man_page(commands));
  write_text_file("options.md", cli::options_page(commands));
  write_text_file("uvsplat.bash", cli::bash_completion(commands));
  write_text_file("uvsplat.zsh", cli::zsh_completion(commands));
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
