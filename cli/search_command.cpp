#include <memory>

#include "api/output_checks.hpp"
#include "cli/image_flags.hpp"
#include "cli/search.hpp"
#include "engine/io/open_source.hpp"
#include "viewer/search/search_viewer.hpp"

namespace uvsplat::cli {
namespace {

struct FileSearch {
  SearchRequest search;
  DataOptions data;
  bool quiet = false;
  bool view = false;
  std::filesystem::path screenshot;
};

void run(const FileSearch& request, const Invocation& invocation, Console& console) {
  console.set_quiet(request.quiet);
  const ImagingOptions usual = ImagingFlags().options(invocation);
  const auto& inputs = usual.data.inputs;
  SearchRequest search = request.search;
  search.options.command_line = invocation.command_line;
  if (search.options.prefix.empty() && !inputs.empty())
    search.options.prefix = default_prefix(inputs.front());
  search.check();
  for (const std::filesystem::path& output : {search.report, request.screenshot}) {
    if (!output.empty()) check_output(output, usual);
  }
  const auto run_with = [&](SearchListener* listener) {
    search.run(*open_source(inputs, request.data.selection, console.context()), console, listener);
  };
  if (!request.view && request.screenshot.empty()) return run_with(nullptr);
  viewer::SearchViewOptions window{usual.device, search.options.sigma, request.screenshot};
  window.device.selector = search.options.device.selector;
  viewer::view_search(
      window, [&](SearchListener& listener) { run_with(&listener); }, console.context());
}

}  // namespace

Command search_command() {
  const auto request = std::make_shared<FileSearch>();
  FlagGroup selection = selection_flags(request->data);
  std::erase_if(selection.flags, [](const Flag& flag) {
    return flag.name.ends_with("uv-l") || flag.name.starts_with("exclu");
  });
  std::vector<FlagGroup> groups = request->search.groups();
  groups.back().flags.push_back(
      {"quiet", "", "Show no notices and no progress", turn_on(request->quiet)});
  groups.push_back(selection);
  groups.push_back(request->search.device_group());
  groups.push_back(
      {"Window",
       {{"view", "", "Show the stream, the DM-time plane and the candidates",
         turn_on(request->view)},
        {"screenshot", "FILE", "Save that window as PNG once the search ends, and exit",
         store(request->screenshot)}}});
  return {.name = "search",
          .summary = "Search a stream of short integrations for dispersed bursts",
          .arguments = "DATA",
          .arguments_help = "Measurement Sets or UVFITS files, in order of time",
          .groups = groups,
          .examples =
              "Each candidate is one line of JSON on standard output.\n\n"
              "Example:\n"
              "  uvsplat simulate burst.uvfits --preset burst --channels 32\n"
              "  uvsplat search burst.uvfits --size 256 --dm 0:500 --sigma 8",
          .run = [request](const Invocation& invocation, Console& console) {
            run(*request, invocation, console);
          }};
}

}  // namespace uvsplat::cli
