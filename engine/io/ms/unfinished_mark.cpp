#include "engine/io/ms/unfinished_mark.hpp"

#include <array>
#include <bit>
#include <optional>
#include <set>

#include <casacore/casa/Arrays/Vector.h>
#include <casacore/tables/Tables/TableColumn.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <fmt/format.h>

#include "engine/io/input_file.hpp"

namespace uvsplat {
namespace {

constexpr const char* keyword = "UVSPLAT_UNFINISHED";
constexpr int format_version = 1;
/// A region's members, in their order.
using RegionNumbers = std::array<int, 7>;

/// Nothing for a mark that cannot be understood.
std::optional<std::vector<ModelRegion>> read_regions(const casacore::Table& main) {
  std::vector<ModelRegion> regions;
  if (!main.tableDesc().isColumn(model_column_name)) return regions;
  const casacore::TableColumn column(main, model_column_name);
  const casacore::TableRecord& keywords = column.keywordSet();
  if (!keywords.isDefined(keyword)) return regions;
  std::vector<int> numbers;
  try {
    const casacore::TableRecord& mark = keywords.subRecord(keyword);
    if (mark.asInt("VERSION") != format_version) return {};
    numbers = mark.asArrayInt("REGIONS").tovector();
  } catch (const casacore::AipsError&) {
    return {};
  }
  RegionNumbers region{};
  if (numbers.empty() || numbers.size() % region.size() != 0) return {};
  for (std::size_t at = 0; at < numbers.size(); at += region.size()) {
    std::copy_n(&numbers[at], region.size(), region.begin());
    regions.push_back(std::bit_cast<ModelRegion>(region));
  }
  return regions;
}

}  // namespace

std::string describe_unfinished_model(const casacore::Table& main) {
  const auto regions = read_regions(main);
  if (!regions) {
    return fmt::format(
        "MODEL_DATA is incomplete, and its keyword {} is in an unknown format; predict again with "
        "the uvsplat that wrote it, or remove the column",
        keyword);
  }
  if (regions->empty()) return {};
  std::set<int> fields;
  IndexRange steps;
  for (const ModelRegion& region : *regions) {
    fields.insert(region.field);
    steps = hull(steps, region.steps);
  }
  return fmt::format(
      "MODEL_DATA is incomplete, as a write to it has not finished (field {}, time steps {} to "
      "{}); run uvsplat predict on the same selection and correlations, or on more",
      fmt::join(fields, ", "), steps.begin, steps.end - 1);
}

void check_model_finished(const std::filesystem::path& path, const casacore::Table& main) {
  if (const std::string problem = describe_unfinished_model(main); !problem.empty())
    reject_input(path, problem);
}

std::vector<ModelRegion> read_unfinished_mark(const std::filesystem::path& path,
                                              const casacore::Table& main) {
  if (auto regions = read_regions(main)) return std::move(*regions);
  reject_input(path, describe_unfinished_model(main));
}

void set_unfinished_mark(casacore::TableRecord& keywords, const std::vector<ModelRegion>& regions) {
  if (keywords.isDefined(keyword)) keywords.removeField(keyword);
  if (regions.empty()) return;
  std::vector<int> numbers;
  for (const ModelRegion& region : regions) {
    for (const int number : std::bit_cast<RegionNumbers>(region)) numbers.push_back(number);
  }
  casacore::TableRecord mark;
  mark.define("VERSION", format_version);
  mark.define("REGIONS", casacore::Vector<int>(numbers));
  keywords.defineRecord(keyword, mark);
}

}  // namespace uvsplat
