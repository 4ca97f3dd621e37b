#include <memory>

#include "cli/search_display.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/options/imaging_flags.hpp"

namespace uvsplat::cli {
namespace {

struct FileSearch {
  SearchRequest search;
  DataOptions data;
  SearchDisplay display;
};

void search_file(const FileSearch& request, const Invocation& invocation, Console& console) {
  const ImagingOptions usual = ImagingFlags().options(invocation);
  const auto& inputs = usual.data.inputs;
  SearchRequest search = request.search;
  search.options.command_line = invocation.command_line;
  if (search.options.prefix.empty() && !inputs.empty())
    search.options.prefix = default_prefix(inputs.front());
  search.check();
  for (const std::filesystem::path& output : {search.report, request.display.screenshot}) {
    if (!output.empty()) check_output(output, usual);
  }
  Selection selection = request.data.selection;
  selection.salvage = true;
  request.display.run(
      search, [&] { return open_source(inputs, selection, console.context()); }, console);
}

}  // namespace

Command search_command() {
  const auto request = std::make_shared<FileSearch>();
  FlagGroup selection = selection_flags(request->data);
  std::erase_if(selection.flags, [](const Flag& flag) {
    return flag.name.ends_with("uv-l") || flag.name.starts_with("exclu");
  });
  std::vector<FlagGroup> groups = request->search.groups();
  groups.push_back(selection);
  groups.push_back(request->search.device_group());
  groups.push_back(request->display.group());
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
            search_file(*request, invocation, console);
          }};
}

}  // namespace uvsplat::cli
