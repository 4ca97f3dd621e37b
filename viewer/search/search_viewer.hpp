#pragma once

#include <filesystem>
#include <functional>

#include "jobs/search/search.hpp"

namespace uvsplat::viewer {

struct SearchViewOptions {
  gpu::DeviceOptions device;
  double sigma = 8;
  /// Save the window here once the search has ended, and return.
  std::filesystem::path screenshot;
};

/// Runs a whole search, from opening its data on, and tells the listener.
using SearchRunner = std::function<void(SearchListener&)>;

/// Shows a search while another thread runs it. Closing the window ends it; what it throws is
/// shown, and then thrown here. Throws ResourceError if there is no display.
void view_search(const SearchViewOptions& options, const SearchRunner& search,
                 const RunContext& context);

}  // namespace uvsplat::viewer
