#pragma once

#include <functional>
#include <memory>

#include "cli/search.hpp"

namespace uvsplat::cli {

/// How a search is shown while it runs.
struct SearchDisplay {
  bool quiet = false;
  bool view = false;
  std::filesystem::path screenshot;

  /// The flags that set this, which must outlive them.
  FlagGroup group();
  /// Opens the stream and searches it, in a window if one is wanted.
  void run(const SearchRequest& search,
           const std::function<std::unique_ptr<VisibilitySource>()>& open, Console& console) const;
};

}  // namespace uvsplat::cli
