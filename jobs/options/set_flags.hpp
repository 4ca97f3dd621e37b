#pragma once

#include <map>

#include "jobs/options/flag.hpp"

namespace uvsplat {

/// Options' texts by their names, without dashes.
using FlagTexts = std::map<std::string, std::string>;

/// Sets the options of `uvsplat COMMAND` that are given, and from a config file among them those
/// that are not. Throws UsageError.
void set_flags(std::span<const FlagGroup> groups, std::string_view command, const FlagTexts& given);

/// The same for the libraries' keywords, whose names may be wrong, and whose switches are "true" or
/// "false".
void set_keywords(std::span<const FlagGroup> groups, const FlagTexts& keywords,
                  std::string_view command = "image");

/// --config, which set_flags() obeys. The example is a line of such a file.
Flag config_flag(std::string_view example = "size = 512");

}  // namespace uvsplat
