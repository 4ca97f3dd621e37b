#include "cli/search_display.hpp"

#include "jobs/options/imaging_flags.hpp"
#include "viewer/search/search_viewer.hpp"

namespace uvsplat::cli {

FlagGroup SearchDisplay::group() {
  return {"Display",
          {{"quiet", "", "Show no notices and no progress", turn_on(quiet)},
           {"view", "", "Show the stream, the DM-time plane and the candidates", turn_on(view)},
           {"screenshot", "FILE", "Save that window as PNG once the search ends, and exit",
            store(screenshot)}}};
}

void SearchDisplay::run(const SearchRequest& search,
                        const std::function<std::unique_ptr<VisibilitySource>()>& open,
                        Console& console) const {
  if (quiet) console.set_quiet(true);
  if (!view && screenshot.empty()) return search.run(*open(), console);
  viewer::SearchViewOptions window{ImagingFlags().options({}).device, search.options.sigma,
                                   screenshot};
  window.device.selector = search.options.device.selector;
  viewer::view_search(
      window, [&](SearchListener& listener) { search.run(*open(), console, &listener); },
      console.context());
}

}  // namespace uvsplat::cli
