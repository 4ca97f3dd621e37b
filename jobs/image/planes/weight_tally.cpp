#include "jobs/image/planes/weight_tally.hpp"

#include <algorithm>
#include <vector>

#include "engine/core/team.hpp"

namespace uvsplat {

void WeightTally::watch(const SetVisitor& weigh, std::vector<SampleSet>& products) {
  std::vector<BulkVector<float>> old;
  for (const SampleSet& samples : products) {
    for (const SampleChunk& chunk : samples) old.push_back(chunk.weight);
  }
  weigh(products);
  data_weights_.resize(products.size());
  auto before = old.begin();
  for (std::size_t product = 0; product < products.size(); ++product) {
    for (const SampleChunk& chunk : products[product]) {
      double sum = 0;
      for (std::size_t i = 0; i < chunk.size(); ++i) sum += chunk.weight[i] > 0 ? (*before)[i] : 0;
      data_weights_[product] += sum;
      ++before;
    }
  }
}

void WeightTally::add_to(Slice& slice, const RunContext& context, Team& team) const {
  std::vector<float> greatest(slice.gridded.size());
  slice.for_each_part(
      [&](const std::vector<SampleSet>& products) {
        for (std::size_t i = 0; i < greatest.size(); ++i) {
          for (const SampleChunk& chunk : products[i]) {
            if (chunk.size() > 0)
              greatest[i] = std::max(greatest[i], std::ranges::max(chunk.weight));
          }
        }
      },
      context);
  for (std::size_t i = 0; i < greatest.size(); ++i) {
    const double data_weight = add_up(team, data_weights_.empty() ? 0 : data_weights_[i]);
    const float most = std::ranges::max(gather_all(team, std::vector{greatest[i]}));
    GriddedBand& band = slice.gridded[i];
    band.samples = static_cast<double>(slice.summaries[i].extent.count);
    band.effective_samples = most > 0 ? band.weight / most : 0;
    band.data_weight = data_weight > 0 ? data_weight : band.weight;
  }
}

}  // namespace uvsplat
