#include "jobs/options/command_line.hpp"

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "jobs/options/image_flags.hpp"

namespace uvsplat {
namespace {

/// A value stays whole if the flag would not take all its words, as with a space in a file's name.
std::vector<std::string> words_of(const Flag& flag, const std::string& text) {
  std::vector<std::string> words;
  for (const std::string& word : split_words(text, " ")) {
    if (!words.empty() && !flag.takes(words, word)) return {text};
    words.push_back(word);
  }
  return words;
}

}  // namespace

std::string image_command_line(const ImagingOptions& options) {
  std::string line = "uvsplat image";
  for (const std::filesystem::path& input : options.data.inputs) {
    line += fmt::format(" {}{}", input.string().starts_with('-') ? "./" : "",
                        shell_quoted(input.string()));
  }
  ImageFlags asked(options);
  ImageFlags defaults;
  const std::vector<FlagGroup> groups = asked.groups();
  for (const auto& [flag, text] : changed_flags(groups, defaults.groups(), {"weight", "gridder"})) {
    line += " --" + flag->name;
    if (flag->takes) {
      for (const std::string& word : words_of(*flag, text))
        line += fmt::format(" {}", shell_quoted(word));
    } else if (!flag->value.empty()) {
      // A value that starts with a dash would pass for an option.
      line += fmt::format("{}{}", text.starts_with('-') ? "=" : " ", shell_quoted(text));
    }
  }
  return line;
}

}  // namespace uvsplat
