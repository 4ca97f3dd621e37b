#pragma once

#include <filesystem>

#include "cli/command.hpp"
#include "jobs/search/search.hpp"

namespace uvsplat::cli {

/// The flags of a search, and its run, for every command that has a stream to give it.
struct SearchRequest {
  SearchOptions options;
  bool no_save = false;
  std::filesystem::path report;
  bool quiet = false;
  bool view = false;
  std::filesystem::path screenshot;

  /// The flags that set this request, which must outlive them.
  std::vector<FlagGroup> groups();
  /// Completes the options. Throws for what is wrong whatever the data are.
  void settle(const Invocation& invocation);
  /// Opens the stream and searches it, in a window if one is wanted.
  void run(const std::function<std::unique_ptr<VisibilitySource>()>& open, Console& console) const;

 private:
  /// Prints each candidate as a line of JSON, and a summary as a notice. `also` hears all as well.
  void print_search(VisibilitySource& source, Console& console,
                    SearchListener* also = nullptr) const;
};

}  // namespace uvsplat::cli
