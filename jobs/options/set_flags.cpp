#include "jobs/options/set_flags.hpp"

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "jobs/options/config_file.hpp"

namespace uvsplat {
namespace {

void apply_config(std::span<const FlagGroup> groups, std::string_view command,
                  const FlagTexts& given, const std::string& path) {
  const auto is_like_option = [&](std::string_view name) {
    return nearest_flag(groups, name) != nullptr;
  };
  for (const ConfigLine& line : read_config_file(path, is_like_option)) {
    const std::string where = fmt::format("{}, line {}: ", path, line.number);
    const Flag* flag = find_flag(groups, line.name);
    if (!flag) throw UsageError(where + unknown_option(groups, command, line.name));
    if (line.name == "config") throw UsageError(where + "a config file cannot name another");
    if (given.contains(line.name)) continue;
    if (flag->value.empty()) {
      if (is_switched_on(line, where)) set_flag(*flag, {});
    } else if (line.value.empty()) {
      throw UsageError(
          fmt::format("{0}{1} needs a value: {1} = {2}", where, line.name, flag->value));
    } else {
      set_flag(*flag, line.value, where);
    }
  }
}

}  // namespace

void set_flags(std::span<const FlagGroup> groups, std::string_view command,
               const FlagTexts& given) {
  for (const FlagGroup& group : groups) {
    for (const Flag& flag : group.flags) {
      const auto found = given.find(flag.name);
      if (found == given.end()) continue;
      if (flag.name == "config") apply_config(groups, command, given, found->second);
      set_flag(flag, found->second);
    }
  }
}

void set_keywords(std::span<const FlagGroup> groups, const FlagTexts& keywords,
                  std::string_view command) {
  require(!keywords.contains("help"), fmt::format("for help, run 'uvsplat {} --help'", command));
  FlagTexts given;
  for (const auto& [name, text] : keywords) {
    const Flag* flag = find_flag(groups, name);
    if (!flag) throw UsageError(unknown_option(groups, command, "--" + name));
    if (!flag->value.empty()) {
      require(!text.empty(), fmt::format("--{0} needs a value: --{0} {1}", name, flag->value));
      given[name] = text;
    } else if (text != "false") {
      require(text.empty() || text == "true", fmt::format("--{} takes no value", name));
      given[name] = {};
    } else if (const Flag* opposite = find_flag(groups, "no-" + name)) {
      given[opposite->name] = {};
    }
  }
  set_flags(groups, command, given);
}

Flag config_flag(std::string_view example) {
  // A file's options are printed one by one, so its name is not.
  return {"config",
          "FILE",
          fmt::format("Read options from lines such as '{}'", example),
          {[](const std::string& /*path*/) {}, [] { return std::nullopt; }}};
}

}  // namespace uvsplat
