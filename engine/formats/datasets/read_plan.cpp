#include "engine/formats/datasets/read_plan.hpp"

#include <algorithm>

namespace uvsplat {
namespace {

ReadBand select_channels(const Setup& setup, const ChannelFilter& filter) {
  ReadBand band;
  band.request.cell_channels = static_cast<int>(setup.channels.size());
  band.request.cell_correlations = static_cast<int>(setup.correlations.size());
  band.request.labels = setup.correlations;
  IndexRange& span = band.request.channels;
  for (int i = 0; i < band.request.cell_channels; ++i) {
    if (!filter.keeps(setup.channels[i])) continue;
    if (band.channels.empty()) span.begin = i;
    if (band.channels.empty() || span.end != i) band.runs.push_back({.begin = i - span.begin});
    span.end = i + 1;
    band.runs.back().end = span.size();
    band.channels.push_back(setup.channels[i]);
  }
  return band;
}

}  // namespace

bool ReadPlan::has_live_rows() const {
  return std::ranges::any_of(bands, [](const ReadBand& band) { return band.rows.live_rows > 0; });
}

ReadPlan plan_field(Input& input, int field, const ChannelFilter& channels) {
  const Selection& selection = channels.selection();
  ReadPlan plan{.field = field, .remainders = selection.remainders};
  for (const auto& [id, rows] : input.census().groups.at(field)) {
    const Setup& setup = input.setups().at(id);
    ReadBand band = select_channels(setup, channels);
    if (band.channels.empty()) continue;
    std::vector<Product> products = selection.products;
    if (products.empty()) products = {first_product_of(setup.correlations).value_or(Product::i)};
    for (const Product product : products) {
      if (const auto hands = find_hands(setup.correlations, product))
        band.request.products.push_back(*hands);
    }
    if (band.request.products.size() < products.size()) {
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
