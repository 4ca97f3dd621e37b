#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/console.hpp"

namespace uvsplat::cli {

/// One option. Its words reach `set` as one text, with spaces between them.
struct Flag {
  std::string name;   ///< Without the dashes.
  std::string value;  ///< As help shows it, such as "W [H]"; empty for a switch.
  std::string help;
  std::function<void(const std::string&)> set;
  /// For an option of several words: whether `next` belongs to it, after the words `so_far`.
  std::function<bool(const std::vector<std::string>& so_far, std::string_view next)> takes = {};
  char letter = 0;  ///< Its short form, such as the j of -j.
};

struct FlagGroup {
  std::string title;
  std::vector<Flag> flags;
};

/// What the parser found beside the flags.
struct Invocation {
  std::vector<std::string> arguments;
  std::string command_line;
};

struct Command {
  std::string name;
  std::string summary;
  std::string arguments;  ///< As help shows them, such as "INPUT"; empty when there are none.
  std::string arguments_help;
  std::vector<FlagGroup> groups;
  std::string examples;
  std::function<void(const Invocation&, Console&)> run;
  bool parses_itself = false;  ///< Then every word after its name is an argument.
};

Command image_command();
Command predict_command();
Command view_command();
Command compare_command();
Command search_command();
Command info_command();
Command simulate_command();
Command devices_command();
Command wsclean_command();
Command correlate_command();
Command mri_command();

// These read a flag's text, and throw UsageError.

double to_number(std::string_view text);
int to_integer(std::string_view text);
/// Its words, which spaces or commas separate; there must be from `least` to `most`.
std::vector<std::string> to_words(std::string_view text, std::size_t least, std::size_t most);

/// For Flag::takes: up to `most` words, while they are numbers.
decltype(Flag::takes) numbers_up_to(std::size_t most);

/// For Flag::takes: so many words of any kind, unless the first holds them all.
decltype(Flag::takes) words_up_to(std::size_t most);

/// A Flag::set that stores parse(text).
template <class Target, class Parser>
auto store(Target& target, Parser parse) {
  return [&target, parse](const std::string& text) { target = parse(text); };
}

template <class Target>
auto store(Target& target) {
  return [&target](const std::string& text) { target = text; };
}

inline auto turn_on(bool& target) {
  return [&target](const std::string& /*text*/) { target = true; };
}

}  // namespace uvsplat::cli
