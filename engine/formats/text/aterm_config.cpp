#include "engine/formats/text/aterm_config.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/text/text_file.hpp"

namespace uvsplat {
namespace {

struct ParsetEntry {
  std::string place;
  std::string key;
  std::string value;

  std::vector<std::string> list() const { return split_words(value, " \t,;[]"); }
  [[noreturn]] void reject(std::string_view cure) const {
    reject_input(place, fmt::format("{} is '{}'; {}", printable(key), printable(value), cure));
  }
  bool is_true() const {
    const std::string word = lower_case(value);
    if (word == "true" || word == "yes" || word == "1") return true;
    if (word != "false" && word != "no" && word != "0") reject("write true or false");
    return false;
  }
};

/// By their keys, in lower case. The last of a key wins.
std::map<std::string, ParsetEntry> read_parset(const std::filesystem::path& path) {
  std::map<std::string, ParsetEntry> entries;
  int number = 0;
  for (const std::string& line : utf8_lines(read_text_file(path), path.string())) {
    const std::string place = fmt::format("{}, line {}", path.string(), ++number);
    const std::string_view text = trimmed(std::string_view(line).substr(0, line.find('#')));
    if (text.empty()) continue;
    refuse_typography(text, path.string(), number);
    const std::size_t sign = text.find('=');
    if (sign == text.npos) reject_input(place, "this is not KEY = VALUE; put # before a remark");
    const std::string key = lower_case(trimmed(text.substr(0, sign)));
    entries[key] = {place, key, std::string(trimmed(text.substr(sign + 1)))};
  }
  return entries;
}

void read_beam_setting(std::string_view name, const ParsetEntry& entry, AtermConfig& config) {
  if (name == "differential") {
    config.differential = entry.is_true();
  } else if (name == "update_interval") {
    config.update_s = parse_number(entry.value);
    if (!(config.update_s >= 0.001)) entry.reject("give seconds, such as 120");
  } else if (name == "usechannelfreq" || name == "frequency_interpolation") {
    if (!entry.is_true()) entry.reject("uvsplat's beams follow each channel, so leave it out");
  } else if (name == "element_response_model") {
    if (lower_case(entry.value) != "hamaker" && lower_case(entry.value) != "default")
      entry.reject("uvsplat has only the default model, so leave it out");
  } else {
    entry.reject("uvsplat does not know this key, so leave it out");
  }
}

void read_screen_setting(std::string_view name, const ParsetEntry& entry, AtermConfig& config) {
  // A window only steers how IDG resamples the screens.
  if (name == "window") return;
  if (name != "images") entry.reject("uvsplat does not know this key, so leave it out");
  if (entry.list().size() != 1) entry.reject("name one FITS file, with all the times");
  config.screens = unquoted(entry.list().front());
}

}  // namespace

AtermConfig read_aterm_config(const std::filesystem::path& path) {
  const std::map<std::string, ParsetEntry> entries = read_parset(path);
  const auto listed = entries.find("aterms");
  if (listed == entries.end() || listed->second.list().empty())
    reject_input(path, "lists no effect; add a line such as 'aterms = [ beam ]'");
  AtermConfig config;
  for (const std::string& word : listed->second.list()) {
    const std::string prefix = lower_case(word) + ".";
    const auto named_type = entries.find(prefix + "type");
    const std::string type =
        lower_case(named_type == entries.end() ? word : named_type->second.value);
    const bool is_beam = type == "beam";
    if (!is_beam && type != "tec" && type != "diagonal")
      listed->second.reject("uvsplat applies only beam, tec and diagonal");
    if (!is_beam && !config.screens.empty())
      listed->second.reject("uvsplat takes one file of screens, so multiply them together");
    config.beam |= is_beam;
    for (const auto& [key, entry] : entries) {
      if (key.starts_with(prefix) && key != prefix + "type")
        (is_beam ? read_beam_setting : read_screen_setting)(
            std::string_view(key).substr(prefix.size()), entry, config);
    }
    if (!is_beam && config.screens.empty())
      listed->second.reject(fmt::format("add a line {}images = [ FILE ]", printable(prefix)));
  }
  return config;
}

}  // namespace uvsplat
