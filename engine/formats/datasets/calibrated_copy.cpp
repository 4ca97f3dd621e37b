#include "engine/formats/datasets/calibrated_copy.hpp"

#include <algorithm>

#include "engine/formats/datasets/conventions.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t copied_samples = 1 << 16;

/// The gains are those of the labelled feeds, whatever a station has.
void calibrate_stored(Dataset& dataset, const GainLookup& gains, VisBlock& block) {
  Conventions& conventions = dataset.conventions();
  conventions.to_ideal(block.correlations, block.source_row, block.value);
  gains.correct(block);
  conventions.to_stored(block.correlations, block.source_row, block.value);
}

}  // namespace

std::uint64_t calibrate_all_rows(Input& input, const GainLookup& gains, const CalibratedRows& take,
                                 const RunContext& context) {
  Dataset& dataset = input.dataset();
  std::uint64_t without_gain = 0;
  RowBlock labels;
  VisBlock block;
  for (std::uint64_t start = 0; start < dataset.rows(); start += labels.size()) {
    context.progress("Writing calibrated data",
                     static_cast<double>(start) / static_cast<double>(dataset.rows()));
    dataset.read_rows(start, std::min(rows_per_block, dataset.rows() - start), labels);
    for (std::size_t first = 0, end = 0; first < labels.size(); first = end) {
      const Setup& setup = input.setups().at(labels.setup[first]);
      std::vector<std::uint64_t> rows;
      do {
        rows.push_back(start + end++);
      } while (end < labels.size() && labels.setup[end] == labels.setup[first] &&
               rows.size() * setup.channels.size() < copied_samples);
      dataset.read_cells(rows, CellRequest(setup), block);
      block.channels = setup.channels;
      std::copy_n(&labels.time_s[first], rows.size(), block.time_s.begin());
      std::copy_n(&labels.antenna1[first], rows.size(), block.antenna1.begin());
      std::copy_n(&labels.antenna2[first], rows.size(), block.antenna2.begin());
      calibrate_stored(dataset, gains, block);
      without_gain += std::ranges::count(block.flag, flag_without_gain);
      take(block);
    }
  }
  return without_gain;
}

}  // namespace uvsplat
