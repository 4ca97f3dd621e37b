#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "cli/compare_outputs.hpp"
#include "engine/plot/svg_chart.hpp"

namespace uvsplat::cli {
namespace {

using compare::Timing;
using Timings = std::span<const Timing>;

constexpr std::string_view page_start = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>uvsplat compare</title>
<style>
body { font: 15px/1.5 sans-serif; color: #222; background: white; max-width: 1280px; margin: 2em auto; padding: 0 1em }
svg { max-width: 100%; height: auto }
table { border-collapse: collapse; margin: 1.5em 0; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: bold }
th, td { padding: 2px 10px; text-align: right; border-bottom: 1px solid #e4e4e4 }
th:first-child, td:first-child, td[colspan] { text-align: left }
td[colspan], .key { color: #666 }
.verdict { border-left: 4px solid #d55e00; padding-left: 1em }
</style>
</head>
<body>
<h1>Gridders compared</h1>
)";

/// Calls visit for each stretch of timings that are alike.
template <class Key, class Visitor>
void for_each_group(Timings timings, Key key, Visitor&& visit) {
  while (!timings.empty()) {
    const auto end = std::ranges::find_if(
        timings, [&](const Timing& timing) { return key(timing) != key(timings.front()); });
    visit(Timings(timings.begin(), end));
    timings = Timings(end, timings.end());
  }
}

using Measure = std::function<double(const Timing&)>;

double gridding_rate(const Timing& timing) {
  return timing.samples_per_second() / 1e6;
}

/// A line for each gridder through a sweep's cases and, where it belongs among them, the base case.
std::string plot(Timings timings, std::string_view sweep, Chart chart, const Measure& x,
                 const Measure& y = gridding_rate) {
  const auto in_sweep = [&](const Timing& timing) { return timing.setting.sweep == sweep; };
  if (sweep != "epsilon" && std::ranges::none_of(timings, in_sweep)) return {};
  for (const GridderEntry& gridder : gridders()) {
    ChartLine line{std::string(gridder.name), static_cast<int>(&gridder - gridders().data())};
    for (const Timing& timing : timings) {
      const bool belongs =
          in_sweep(timing) || (timing.setting.sweep == compare::base_sweep && sweep != "support");
      if (!belongs || timing.gridder != gridder.name || !timing.ran()) continue;
      line.points.push_back(
          {x(timing), y(timing), fmt::format("{}: {}", timing.gridder, case_title({&timing, 1}))});
    }
    if (!line.points.empty()) chart.lines.push_back(std::move(line));
  }
  if (chart.y_label.empty()) chart.y_label = "Million visibilities gridded a second";
  return to_svg(chart);
}

std::string plots(Timings timings) {
  const auto total = [](const Timing& timing) { return timing.seconds(compare::total).median; };
  const std::string error = "Error against the direct sum";
  const std::string seconds = "Seconds to prepare, image and predict";
  return plot(timings, "epsilon", {"Gridding speed against error", error}, &Timing::error) +
         plot(timings, "epsilon", {"Total time against error", error, seconds}, &Timing::error,
              total) +
         plot(timings, "support", {"Support", "Cells across the kernel"},
              [](const Timing& timing) { return timing.support; }) +
         plot(timings, "size", {"Grid size", "Pixels across the image"},
              [](const Timing& timing) { return timing.setting.geometry.width; }) +
         plot(timings, "samples", {"Sample count", "Samples"},
              [](const Timing& timing) { return timing.plan.extent.count; }) +
         plot(
             timings, "order",
             {"Sample order",
              "Order of the rows",
              seconds,
              {"as observed", "by baseline", "shuffled"}},
             [](const Timing& timing) { return static_cast<int>(timing.setting.order); }, total);
}

std::string table(Timings timings) {
  const Row headings = table_headings();
  std::string html =
      fmt::format("<table>\n<caption>{}</caption>\n<tr>", escape_markup(case_title(timings)));
  for (const std::string& heading : headings) html += fmt::format("<th>{}</th>", heading);
  for (const Timing& timing : timings) {
    html += "</tr>\n<tr>";
    const Row row = table_row(timing);
    for (const std::string& cell : row) {
      const bool spans = !timing.ran() && &cell == &row.back();
      html += fmt::format("<td{}>{}</td>",
                          spans ? fmt::format(" colspan='{}'", headings.size() - 1) : "",
                          escape_markup(cell));
    }
  }
  return html + "</tr>\n</table>\n";
}

}  // namespace

std::string comparison_page(const compare::Comparison& comparison, const std::string& command) {
  std::string html(page_start);
  html += fmt::format("<p><code>{}</code><br>uvsplat {}{}</p>\n<div class='verdict'>\n",
                      escape_markup(command), UVSPLAT_VERSION,
                      comparison.device.empty() ? "" : " on " + escape_markup(comparison.device));
  for (const std::string& sentence : judge(comparison).sentences)
    html += fmt::format("<p>{}</p>\n", escape_markup(sentence));
  html += "</div>\n";
  for_each_group(comparison.timings, std::mem_fn(&Timing::workload), [&](Timings workload) {
    html +=
        fmt::format("<h2>{}</h2>\n{}", escape_markup(workload.front().workload), plots(workload));
    for_each_group(
        workload,
        [](const Timing& timing) { return timing.setting.sweep + timing.setting.setting; },
        [&](Timings timings) { html += table(timings); });
  });
  return html + fmt::format("<p class='key'>{}</p>\n</body>\n</html>\n", table_key(comparison));
}

}  // namespace uvsplat::cli
