#pragma once

#include <filesystem>

#include "cli/command.hpp"
#include "jobs/search/search.hpp"

namespace uvsplat::cli {

/// The flags of a search, and its run, for every command that has a stream to give it.
struct SearchRequest {
  /// The command sets `prefix` where --name leaves it empty, and `command_line`.
  SearchOptions options;
  bool no_save = false;
  std::filesystem::path report;

  /// The flags that set this request, which must outlive them.
  std::vector<FlagGroup> groups();
  /// --gridder, --device and --threads, for a command that has none of its own.
  FlagGroup device_group();
  /// Throws for what is wrong whatever the data are. run() does so too.
  void check() const;
  /// Prints each candidate as a line of JSON, and a summary as a notice. `also` hears all as well.
  void run(VisibilitySource& source, Console& console, SearchListener* also = nullptr) const;
};

}  // namespace uvsplat::cli
