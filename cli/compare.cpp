#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/compare_outputs.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/options/imaging_flags.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat::cli {
namespace {

struct CompareRequest {
  ImagingFlags imaging;
  compare::Options options;
  std::filesystem::path report;
  std::filesystem::path csv;
  std::filesystem::path html;
  bool quiet = false;
};

std::vector<std::string> to_names(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string& name : to_words(lower_case(text), 1, text.size())) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

std::vector<std::string> to_sweeps(std::string_view text) {
  if (lower_case(text) == "all") return {compare::sweep_names.begin(), compare::sweep_names.end()};
  return lower_case(text) == "none" ? std::vector<std::string>() : to_names(text);
}

void run_compare(const CompareRequest& request, const Invocation& invocation, Console& console) {
  compare::Options options = request.options;
  options.imaging = request.imaging.options(invocation);
  console.set_quiet(request.quiet);
  validate(options);
  std::vector outputs{request.report, request.csv, request.html};
  std::erase(outputs, std::filesystem::path());
  check_outputs(outputs, options.imaging);

  const compare::Comparison comparison = run_comparison(
      options, console.context(), [&](auto timings) { console.result(terminal_table(timings)); });
  if (!request.report.empty())
    write_text_file(request.report, comparison_json(comparison, invocation.command_line));
  if (!request.csv.empty()) write_text_file(request.csv, comparison_csv(comparison));
  if (!request.html.empty())
    write_text_file(request.html, comparison_page(comparison, invocation.command_line));
  console.result(
      fmt::format("{}\n{}\n", table_key(comparison), fmt::join(judge(comparison).sentences, "\n")));
  if (std::ranges::none_of(comparison.timings, &compare::Timing::ran)) {
    throw ResourceError("no gridder could run; the table gives the reasons");
  }
}

}  // namespace

Command compare_command() {
  const auto request = std::make_shared<CompareRequest>();
  compare::Options& options = request->options;
  MethodOptions& method = request->imaging.settable().method;
  std::vector<FlagGroup> groups{
      {"Race",
       {{"gridder", "NAME,...", "The gridders to run (default: all)",
         store(options.gridders, to_names)},
        {"sweep", "NAME,...",
         fmt::format("all, none, or some of {}\n(default: all, but none for a large job on a "
                     "software driver)",
                     fmt::join(compare::sweep_names, ", ")),
         store(options.sweeps, to_sweeps)},
        {"preset", "NAME,...",
         "Simulated data, as in 'simulate' (default: narrow and wide\non a GPU, and otherwise "
         "demo), or tconvolve, the W-projection benchmark",
         store(options.presets, to_names)},
        {"w-method", "NAME", "stacking (default), or projection, whose default epsilon is 1e-3",
         store(method.w, parse_w_method)},
        {"kernel-memory", "SIZE", "The memory limit for projection's kernels, such as 500MB",
         store(method.kernel_memory_bytes, to_memory)},
        {"repeats", "N", "Timed runs, after one to warm up (default: 3)",
         store(options.repeats, to_integer)}}},
      {"Output",
       {{"report", "FILE", "Write every figure as JSON", store(request->report)},
        {"csv", "FILE", "The same, with a row for each gridder and case", store(request->csv)},
        {"html", "FILE", "Write one page with plots and tables", store(request->html)},
        {"quiet", "", "Show no notices and no progress", turn_on(request->quiet)},
        config_flag()}}};
  for (FlagGroup& group : request->imaging.groups()) {
    std::erase_if(group.flags, [](const Flag& flag) { return flag.name == "gridder"; });
    if (group.title != "Cleaning") groups.push_back(std::move(group));
  }
  return {
      .name = "compare",
      .summary = "Race the gridders on one device, at equal error",
      .arguments = "INPUT",
      .arguments_help =
          "Measurement Sets, or UVFITS, FITS-IDI or UVH5 files (default: a simulated observation)",
      .groups = groups,
      .examples =
          "Examples:\n"
          "  uvsplat compare --html race.html\n"
          "  uvsplat compare disc.ms --size 256 --scale 0.04asec --gridder raster,binned "
          "--sweep epsilon",
      .run = [request](const Invocation& invocation, Console& console) {
        run_compare(*request, invocation, console);
      }};
}

}  // namespace uvsplat::cli
