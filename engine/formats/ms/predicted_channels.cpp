#include "engine/formats/ms/predicted_channels.hpp"

#include <algorithm>
#include <tuple>

#include <casacore/casa/Arrays/Vector.h>
#include <casacore/tables/Tables/TableColumn.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>

namespace uvsplat {
namespace {

constexpr const char* predicted_keyword = "UVSPLAT_PREDICTED";
constexpr int predicted_version = 1;
constexpr std::size_t numbers_per_run = 4;

}  // namespace

std::vector<ModelRegion> read_predicted_channels(const casacore::Table& table,
                                                 const std::string& column) {
  std::vector<ModelRegion> regions;
  if (!table.tableDesc().isColumn(column)) return regions;
  const casacore::TableColumn model(table, column);
  if (!model.keywordSet().isDefined(predicted_keyword)) return regions;
  try {
    const casacore::TableRecord& list = model.keywordSet().subRecord(predicted_keyword);
    if (list.asInt("VERSION") != predicted_version) return regions;
    const std::vector<int> numbers = list.asArrayInt("CHANNELS").tovector();
    for (std::size_t i = 0; i + numbers_per_run <= numbers.size(); i += numbers_per_run)
      regions.push_back({numbers[i], numbers[i + 1], {numbers[i + 2], numbers[i + 3]}});
  } catch (const casacore::AipsError&) {
    regions.clear();
  }
  return regions;
}

void add_predicted_channels(casacore::Table& table, const std::string& column,
                            std::vector<ModelRegion> regions) {
  std::ranges::copy(read_predicted_channels(table, column), std::back_inserter(regions));
  std::ranges::sort(regions, {}, [](const ModelRegion& region) {
    return std::tuple(region.field, region.setup, region.channels.begin);
  });
  std::vector<int> numbers;
  const ModelRegion* last = nullptr;
  for (const ModelRegion& region : regions) {
    const auto [begin, end] = region.channels;
    if (last == nullptr || last->field != region.field || last->setup != region.setup ||
        begin > numbers.back())
      numbers.insert(numbers.end(), {region.field, region.setup, begin, end});
    numbers.back() = std::max(numbers.back(), end);
    last = &region;
  }
  casacore::TableRecord list;
  list.define("VERSION", predicted_version);
  list.define("CHANNELS", casacore::Vector<int>(numbers));
  casacore::TableColumn model(table, column);
  casacore::TableRecord& keywords = model.rwKeywordSet();
  if (keywords.isDefined(predicted_keyword)) keywords.removeField(predicted_keyword);
  keywords.defineRecord(predicted_keyword, list);
}

}  // namespace uvsplat
