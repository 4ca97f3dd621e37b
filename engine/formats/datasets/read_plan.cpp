#include "engine/formats/datasets/read_plan.hpp"

#include <algorithm>
#include <limits>

namespace uvsplat {
namespace {

ReadBand select_channels(const Setup& setup, const ChannelFilter& filter) {
  ReadBand band{CellRequest(setup)};
  IndexRange& span = band.request.channels;
  for (int i = 0; i < band.request.cell_channels; ++i) {
    if (!filter.keeps(setup.channels[i])) continue;
    if (band.channels.empty()) span.begin = i;
    if (band.channels.empty() || span.end != i) band.runs.push_back({.begin = i - span.begin});
    span.end = i + 1;
    band.runs.back().end = span.size();
    band.channels.push_back(setup.channels[i]);
  }
  band.formed_channels = band.channels.size();
  return band;
}

}  // namespace

bool ReadPlan::has_live_rows() const {
  return std::ranges::any_of(bands, [](const ReadBand& band) { return band.rows.live_rows > 0; });
}

double ReadPlan::start_time_s() const {
  double start_s = std::numeric_limits<double>::infinity();
  for (const ReadBand& band : bands) start_s = std::min(start_s, band.rows.start_time_s);
  return start_s;
}

ReadPlan plan_field(Input& input, int field, const ChannelFilter& channels) {
  const Selection& selection = channels.selection();
  ReadPlan plan{.field = field, .extras = {selection.remainders, selection.source_rows}};
  for (const auto& [id, rows] : input.census().groups.at(field)) {
    const Setup& setup = input.setups().at(id);
    ReadBand band = select_channels(setup, channels);
    if (band.channels.empty()) continue;
    std::vector<Product> products = selection.products;
    if (products.empty()) products = {first_product_of(setup.correlations).value_or(Product::i)};
    int& needed = band.request.needed_correlations = 0;
    for (const Product product : products) {
      const std::optional<Hands> hands = find_hands(setup.correlations, product);
      if (!hands) continue;
      band.products.push_back({*hands});
      needed = std::max({needed, hands->first + 1, hands->second + 1});
    }
    if (band.products.size() < products.size()) {
      plan.setups_without_hands.push_back(id);
      continue;
    }
    band.setup = id;
    band.rows = rows;
    band.request.subtract_model = selection.subtract_model;
    plan.first_row = plan.bands.empty() ? rows.first_row : std::min(plan.first_row, rows.first_row);
    plan.end_row = std::max(plan.end_row, rows.last_row + 1);
    plan.bands.push_back(std::move(band));
  }
  return plan;
}

}  // namespace uvsplat
