#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "cli/compare_outputs.hpp"
#include "engine/plot/svg_chart.hpp"

namespace uvsplat::cli {
namespace {

using compare::Heat;
using Heats = std::span<const Heat>;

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

/// Calls visit for each stretch of heats that are alike.
template <class Key, class Visitor>
void for_each_group(Heats heats, Key key, Visitor&& visit) {
  while (!heats.empty()) {
    const auto end = std::ranges::find_if(
        heats, [&](const Heat& heat) { return key(heat) != key(heats.front()); });
    visit(Heats(heats.begin(), end));
    heats = Heats(end, heats.end());
  }
}

using Measure = std::function<double(const Heat&)>;

double gridding_rate(const Heat& heat) {
  return heat.samples_per_second() / 1e6;
}

/// A line for each gridder through a sweep's cases and, where it belongs among them, the base case.
std::string plot(Heats heats, std::string_view sweep, Chart chart, const Measure& x,
                 const Measure& y = gridding_rate) {
  const auto in_sweep = [&](const Heat& heat) { return heat.setting.sweep == sweep; };
  if (sweep != "epsilon" && std::ranges::none_of(heats, in_sweep)) return {};
  for (const GridderEntry& gridder : gridders()) {
    ChartLine line{std::string(gridder.name), static_cast<int>(&gridder - gridders().data())};
    for (const Heat& heat : heats) {
      const bool belongs =
          in_sweep(heat) || (heat.setting.sweep == compare::base_sweep && sweep != "support");
      if (!belongs || heat.gridder != gridder.name || !heat.ran()) continue;
      line.points.push_back(
          {x(heat), y(heat), fmt::format("{}: {}", heat.gridder, case_title({&heat, 1}))});
    }
    if (!line.points.empty()) chart.lines.push_back(std::move(line));
  }
  if (chart.y_label.empty()) chart.y_label = "Million visibilities gridded a second";
  return to_svg(chart);
}

std::string plots(Heats heats) {
  const auto total = [](const Heat& heat) { return heat.seconds(compare::total).median; };
  const std::string error = "Error against the direct sum";
  const std::string seconds = "Seconds to prepare, image and predict";
  return plot(heats, "epsilon", {"Gridding speed against error", error}, &Heat::error) +
         plot(heats, "epsilon", {"Total time against error", error, seconds}, &Heat::error, total) +
         plot(heats, "support", {"Support", "Cells across the kernel"},
              [](const Heat& heat) { return heat.support; }) +
         plot(heats, "size", {"Grid size", "Pixels across the image"},
              [](const Heat& heat) { return heat.setting.geometry.width; }) +
         plot(heats, "samples", {"Sample count", "Samples"},
              [](const Heat& heat) { return heat.plan.extent.count; }) +
         plot(
             heats, "order",
             {"Sample order",
              "Order of the rows",
              seconds,
              {"as observed", "by baseline", "shuffled"}},
             [](const Heat& heat) { return static_cast<int>(heat.setting.order); }, total);
}

std::string table(Heats heats) {
  const Row headings = table_headings();
  std::string html =
      fmt::format("<table>\n<caption>{}</caption>\n<tr>", escape_markup(case_title(heats)));
  for (const std::string& heading : headings) html += fmt::format("<th>{}</th>", heading);
  for (const Heat& heat : heats) {
    html += "</tr>\n<tr>";
    const Row row = table_row(heat);
    for (const std::string& cell : row) {
      const bool spans = !heat.ran() && &cell == &row.back();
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
  for_each_group(comparison.heats, std::mem_fn(&Heat::workload), [&](Heats workload) {
    html +=
        fmt::format("<h2>{}</h2>\n{}", escape_markup(workload.front().workload), plots(workload));
    for_each_group(
        workload, [](const Heat& heat) { return heat.setting.sweep + heat.setting.setting; },
        [&](Heats heats) { html += table(heats); });
  });
  return html + fmt::format("<p class='key'>{}</p>\n</body>\n</html>\n", table_key(comparison));
}

}  // namespace uvsplat::cli
