#include "engine/formats/datasets/model_coverage.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

/// Some live rows of a band, from its start to its end.
std::vector<std::uint64_t> spread_rows(Input& input, int field, const ReadBand& band) {
  constexpr std::uint64_t places = 16;
  constexpr std::uint64_t searched_rows = 256;
  const auto [first, last] = std::pair(band.rows.first_live_row, band.rows.last_live_row);
  std::set<std::uint64_t> rows{first, last};
  RowBlock labels;
  for (std::uint64_t place = 1; place < places; ++place) {
    const std::uint64_t start = first + (last - first) * place / places;
    input.dataset().read_rows(start, std::min(searched_rows, last + 1 - start), labels);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (labels.field[i] != field || labels.setup[i] != band.setup || !labels.is_live(i) ||
          !input.times().keeps(labels.time_s[i]))
        continue;
      rows.insert(start + i);
      break;
    }
  }
  return {rows.begin(), rows.end()};
}

struct ChannelUse {
  bool has_data = false;
  bool has_model = false;
};

/// For every channel of the band's setup.
std::vector<ChannelUse> survey_channels(Input& input, int field, const ReadBand& band) {
  const CellRequest whole(input.setups().at(band.setup));
  VisBlock cells;
  input.dataset().read_cells(spread_rows(input, field, band), whole, cells);
  std::ranges::fill(cells.value, 0);
  input.dataset().subtract_model(whole, cells);
  std::vector<ChannelUse> uses(whole.cell_channels);
  for (std::size_t i = 0; i < cells.value.size(); ++i) {
    ChannelUse& use = uses[i / cells.correlations.size() % uses.size()];
    use.has_data |= cells.flag[i] == 0 && cells.weight[i] > 0;
    use.has_model |= cells.value[i] != Complex();
  }
  return uses;
}

}  // namespace

void check_model_coverage(Input& input, const ReadPlan& plan, const ChannelFilter& filter) {
  std::vector<ModelRegion> predicted = input.dataset().predicted_channels();
  std::erase_if(predicted, [&](const ModelRegion& region) { return region.field != plan.field; });
  bool has_any_model = !predicted.empty();
  std::set<int> bare;
  for (const ReadBand& band : plan.bands) {
    if (band.rows.live_rows == 0) continue;
    std::vector<ChannelUse> uses = survey_channels(input, plan.field, band);
    // The model of a line is zero in some of the channels that it covers.
    for (const ModelRegion& region : predicted) {
      const IndexRange own = overlap(region.channels, {0, static_cast<int>(uses.size())});
      for (int i = own.begin; region.setup == band.setup && i < own.end; ++i)
        uses[i].has_model = true;
    }
    const std::vector<Channel>& channels = input.setups().at(band.setup).channels;
    for (std::size_t i = 0; i < uses.size(); ++i) {
      has_any_model |= uses[i].has_model;
      if (uses[i].has_data && !uses[i].has_model && filter.keeps(channels[i]))
        bare.insert(filter.number_of(channels[i]));
    }
  }
  if (!has_any_model || bare.empty()) return;
  reject_input(input.path(),
               fmt::format("no model was written to {} for {} of the selected channels, "
                           "from {} to {}, so --subtract-model would leave the sky in those; run "
                           "uvsplat predict with the model on all channels, or leave those out "
                           "with --channel-range",
                           input.model_column(), bare.size(), *bare.begin(), *bare.rbegin()));
}

}  // namespace uvsplat
