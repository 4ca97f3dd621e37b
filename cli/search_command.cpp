#include <memory>

#include "cli/search.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/options/imaging_flags.hpp"
#include "viewer/search/search_viewer.hpp"

namespace uvsplat::cli {
namespace {

struct FileSearch {
  SearchRequest search;
  DataOptions data;
};

void search_file(FileSearch& request, const Invocation& invocation, Console& console) {
  auto& [search, data] = request;
  search.settle(invocation);
  ImagingOptions read = ImagingFlags().options(invocation);
  read.data.selection = data.selection;
  for (const std::filesystem::path& output : {search.report, search.screenshot}) {
    if (!output.empty()) check_output(output, read);
  }
  Selection selection = data.selection;
  selection.salvage = true;
  search.run([&] { return open_source(read.data.inputs, selection, console.context()); }, console);
}

}  // namespace

// Here, since it needs the viewer, and the rest of the request does not.
void SearchRequest::run(const std::function<std::unique_ptr<VisibilitySource>()>& open,
                        Console& console) const {
  if (quiet) console.set_quiet(true);
  if (!view && screenshot.empty()) return print_search(*open(), console);
  viewer::view_search(
      {options.device, options.sigma, screenshot},
      [&](SearchListener& listener) { print_search(*open(), console, &listener); },
      console.context());
}

Command search_command() {
  const auto request = std::make_shared<FileSearch>();
  FlagGroup selection = selection_flags(request->data);
  std::erase_if(selection.flags, [](const Flag& flag) {
    return flag.name.ends_with("uv-l") || flag.name.starts_with("exclu");
  });
  std::vector<FlagGroup> groups = request->search.groups();
  groups.insert(std::ranges::find(groups, "Gridding", &FlagGroup::title), selection);
  return {.name = "search",
          .summary = "Search a stream of short integrations for dispersed bursts",
          .arguments = "DATA",
          .arguments_help = "Measurement Sets, or UVFITS, FITS-IDI or UVH5 files, in order of time",
          .groups = groups,
          .examples =
              "Each candidate is one line of JSON on standard output.\n\n"
              "Example:\n"
              "  uvsplat simulate burst.uvfits --preset burst --channels 32\n"
              "  uvsplat search burst.uvfits --size 256 --dm 0:500 --sigma 8",
          .run = [request](const Invocation& invocation, Console& console) {
            search_file(*request, invocation, console);
          }};
}

}  // namespace uvsplat::cli
