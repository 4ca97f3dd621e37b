#include "engine/formats/ms/unfinished_mark.hpp"

#include <optional>
#include <set>

#include <casacore/casa/Arrays/Vector.h>
#include <casacore/tables/Tables/TableColumn.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <fmt/format.h>

#include "engine/formats/input_file.hpp"
#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/predicted_channels.hpp"
#include "engine/formats/ms/table_view.hpp"

namespace uvsplat {
namespace {

constexpr const char* keyword = "UVSPLAT_UNFINISHED";
constexpr int format_version = 1;
constexpr std::size_t numbers_per_region = 7;

/// A list with a number for each region, which the first marks lacked.
std::vector<int> read_list(const casacore::TableRecord& mark, const char* name, std::size_t count,
                           int if_absent) {
  return mark.isDefined(name) ? mark.asArrayInt(name).tovector() : std::vector(count, if_absent);
}

/// Nothing for a mark that cannot be understood.
std::optional<std::vector<MarkedRegion>> read_regions(const casacore::Table& table,
                                                      const std::string& column) {
  std::vector<MarkedRegion> regions;
  if (!table.tableDesc().isColumn(column)) return regions;
  const casacore::TableColumn model(table, column);
  const casacore::TableRecord& keywords = model.keywordSet();
  if (!keywords.isDefined(keyword)) return regions;
  try {
    const casacore::TableRecord& mark = keywords.subRecord(keyword);
    if (mark.asInt("VERSION") != format_version) return {};
    const std::vector<int> numbers = mark.asArrayInt("REGIONS").tovector();
    const std::size_t count = numbers.size() / numbers_per_region;
    const std::vector<int> stokes = read_list(mark, "STOKES", count, ModelRegion().replaced_stokes);
    const std::vector<int> views = read_list(mark, "VIEWS", count, 0);
    if (count == 0 || numbers.size() % numbers_per_region != 0 || stokes.size() != count ||
        views.size() != count) {
      return {};
    }
    for (std::size_t i = 0; i < count; ++i) {
      const int* n = &numbers[i * numbers_per_region];
      regions.push_back({{n[0], n[1], {n[2], n[3]}, {n[4], n[5]}, n[6], stokes[i]}, views[i]});
    }
  } catch (const casacore::AipsError&) {
    return {};
  }
  return regions;
}

/// A concatenation itself shows only the keywords of its first part.
std::optional<std::vector<MarkedRegion>> read_regions_of_parts(const casacore::Table& main,
                                                               const std::string& column) {
  std::vector<MarkedRegion> all;
  if (!main.tableDesc().isColumn(column)) return all;
  for (const casacore::String& name : main.getPartNames(true)) {
    const casacore::Table part = open_table(name.c_str());
    const std::filesystem::path source = forwarded_to(part, column);
    const auto regions = source.empty() ? read_regions(part, column)
                                        : read_regions_of_parts(open_table(source), column);
    if (!regions) return {};
    all.insert(all.end(), regions->begin(), regions->end());
  }
  return all;
}

}  // namespace

std::string describe_unfinished_model(const casacore::Table& main, const std::string& column) {
  const auto regions = read_regions_of_parts(main, column);
  if (!regions) {
    return fmt::format(
        "{} is incomplete, and its keyword {} is in an unknown format; predict again with "
        "the uvsplat that wrote it, or remove the column",
        column, keyword);
  }
  if (regions->empty()) return {};
  std::set<int> fields;
  IndexRange steps;
  for (const auto& [region, view] : *regions) {
    fields.insert(region.field);
    steps = hull(steps, region.steps);
  }
  return fmt::format(
      "{} is incomplete, as a write to it has not finished (field {}, time steps {} to "
      "{}); run uvsplat predict on the same selection and correlations, or on more",
      column, fmt::join(fields, ", "), steps.begin, steps.end - 1);
}

void check_model_finished(const std::filesystem::path& path, const casacore::Table& main,
                          const std::string& column) {
  if (const std::string problem = describe_unfinished_model(main, column); !problem.empty())
    reject_input(path, problem);
}

std::vector<MarkedRegion> read_unfinished_mark(const std::filesystem::path& path,
                                               const casacore::Table& table,
                                               const std::string& column) {
  if (auto regions = read_regions(table, column)) return std::move(*regions);
  reject_input(path, describe_unfinished_model(table, column));
}

void set_unfinished_mark(casacore::Table& table, const std::string& column,
                         const std::vector<MarkedRegion>& regions) {
  casacore::TableColumn model(table, column);
  casacore::TableRecord& keywords = model.rwKeywordSet();
  if (keywords.isDefined(keyword)) keywords.removeField(keyword);
  if (regions.empty()) return;
  std::vector<int> numbers;
  std::vector<int> stokes;
  std::vector<int> views;
  std::vector<ModelRegion> written;
  for (const auto& [region, view] : regions) {
    written.push_back(region);
    numbers.insert(numbers.end(),
                   {region.field, region.setup, region.channels.begin, region.channels.end,
                    region.steps.begin, region.steps.end, region.correlations});
    stokes.push_back(region.replaced_stokes);
    views.push_back(view);
  }
  casacore::TableRecord mark;
  mark.define("VERSION", format_version);
  mark.define("REGIONS", casacore::Vector<int>(numbers));
  mark.define("STOKES", casacore::Vector<int>(stokes));
  mark.define("VIEWS", casacore::Vector<int>(views));
  keywords.defineRecord(keyword, mark);
  add_predicted_channels(table, column, written);
}

}  // namespace uvsplat
