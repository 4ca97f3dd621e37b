#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace uvsplat {

/// An option's parser and printer, bound to the value that it sets.
struct Access {
  using Parser = std::function<void(const std::string&)>;
  /// Gives the text that parses to the present value, which for a switch is empty. Gives nothing
  /// where the option is off or not set.
  using Printer = std::function<std::optional<std::string>()>;

  Access(std::invocable<const std::string&> auto parser, Printer printer = {})
      : parse(std::move(parser)), print(std::move(printer)) {}

  Parser parse;   ///< Throws UsageError.
  Printer print;  ///< Every imaging option has one; a command's own options need none.
};

/// One option. Its words reach the parser as one text, with spaces between them.
struct Flag {
  std::string name;   ///< Without the dashes.
  std::string value;  ///< As help shows it, such as "W [H]"; empty for a switch.
  std::string help;
  Access access;
  /// For an option of several words: whether `next` belongs to it, after the words `so_far`.
  std::function<bool(const std::vector<std::string>& so_far, std::string_view next)> takes = {};
  char letter = 0;  ///< Its short form, such as the j of -j.
};

struct FlagGroup {
  std::string title;
  std::vector<Flag> flags;
};

/// What a front end was given beside the options.
struct Invocation {
  std::vector<std::string> arguments;
  std::string command_line;
};

/// Null if there is none.
const Flag* find_flag(std::span<const FlagGroup> groups, std::string_view name);
/// The option that is a slip or two from this name, or null.
const Flag* nearest_flag(std::span<const FlagGroup> groups, std::string_view name);
/// The message for a name that `uvsplat COMMAND` does not know.
std::string unknown_option(std::span<const FlagGroup> groups, std::string_view command,
                           std::string_view typed);

/// Parses the text. A UsageError begins with `where` and the option's name.
void set_flag(const Flag& flag, const std::string& text, std::string_view where = {});

struct PrintedFlag {
  const Flag* flag;
  std::string text;
};

/// The options that print otherwise than in `defaults`, which is the same table over untouched
/// values, and those named `always`.
std::vector<PrintedFlag> changed_flags(std::span<const FlagGroup> groups,
                                       std::span<const FlagGroup> defaults,
                                       std::initializer_list<std::string_view> always);

/// For Flag::takes: up to `max` words, while they are numbers.
decltype(Flag::takes) numbers_up_to(std::size_t max);
/// For Flag::takes: so many words of any kind, unless the first holds them all.
decltype(Flag::takes) words_up_to(std::size_t max);

// The targets of these must outlive their flags.

template <class Target, class Parse>
Access store(Target& target, Parse parse) {
  return [&target, parse](const std::string& text) { target = parse(text); };
}

template <class Target, class Parse, class Print>
Access store(Target& target, Parse parse, Print print) {
  const auto printer = [&target, print]() -> std::optional<std::string> {
    if constexpr (requires { target.has_value(); }) {
      if (!target) return {};
      return std::string(print(*target));
    } else {
      return std::string(print(target));
    }
  };
  return {store(target, parse).parse, printer};
}

/// For a name or a path.
template <class Target>
Access store(Target& target) {
  return store(target, std::identity(), std::identity());
}

/// For a switch that gives the target this value.
template <class Target, class Value>
Access choose(Target& target, Value value) {
  return {
      [&target, value](const std::string& /*text*/) { target = value; },
      [&target, value] { return target == value ? std::optional<std::string>("") : std::nullopt; }};
}

inline Access turn_on(bool& target) {
  return choose(target, true);
}

/// For an option whose value another one can say too.
Access printed_if(std::function<bool()> condition, Access access);

}  // namespace uvsplat
