#include "jobs/image/planes/held_out_part.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/parallel.hpp"
#include "engine/core/scramble.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr double max_held_share = 1.0 / 6;
constexpr double max_held_samples = 1 << 18;
/// With a row's labels, and the operator's own copies.
constexpr double bytes_of_held_sample = 100;
constexpr double cells_across_block = 4;

double held_share(double samples) {
  return std::min(max_held_share, max_held_samples / std::max(samples, 1.0));
}

std::vector<std::size_t> held_rows(const SampleChunk& chunk, double block_m, double share) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const auto [first, second] = std::minmax(chunk.antenna1[row], chunk.antenna2[row]);
    const double side_m = first == chunk.antenna1[row] ? block_m : -block_m;
    const Uvw& uvw = chunk.uvw_m[row];
    if (scrambled({first, second, std::llround(uvw.u / side_m), std::llround(uvw.v / side_m)}) <
        share)
      rows.push_back(row);
  }
  return rows;
}

std::vector<SampleSet> copy_blocks(const Slice& slice, double block_m, double share,
                                   const RunContext& context) {
  std::vector<SampleSet> copies(slice.imaged_sets());
  slice.for_each_part(
      [&](const std::vector<SampleSet>& products) {
        const std::size_t first = copies.front().size();
        for (SampleSet& copy : copies) copy.resize(first + products.front().size());
        parallel_for(products.front().size(), [&](std::size_t i) {
          const std::vector<std::size_t> rows = held_rows(products.front()[i], block_m, share);
          std::vector<std::size_t> channels(products.front()[i].channels());
          std::iota(channels.begin(), channels.end(), 0);
          for (std::size_t product = 0; product < copies.size(); ++product)
            copies[product][first + i] = part_of(products[product][i], rows, channels);
        });
      },
      context);
  for (SampleSet& copy : copies)
    std::erase_if(copy, [](const SampleChunk& chunk) { return chunk.rows() == 0; });
  return copies;
}

Imaging without_hands(Imaging imaging, const Slice& slice) {
  imaging.keeps_hands = false;
  // The copy must see the beams of all the channels.
  for (std::size_t i = 0; !slice.cache && imaging.effects && i < slice.products[0].size(); ++i)
    std::ranges::copy(slice.products[0][i].frequency_hz, std::back_inserter(imaging.band_hz));
  return imaging;
}

double block_side_m(const ImageGeometry& geometry, double reference_hz) {
  const double field_rad = std::max(geometry.width, geometry.height) * geometry.scale_rad;
  return cells_across_block / field_rad * light_speed_m_s / reference_hz;
}

}  // namespace

double held_out_bytes(double samples, std::size_t products) {
  return bytes_of_held_sample * held_share(samples) * samples * static_cast<double>(products);
}

HeldOutPart::HeldOutPart(const Slice& slice, const SampleExtent& extent, const Imaging& imaging,
                         double reference_hz, Team& team, const RunContext& context)
    : imaging_(without_hands(imaging, slice)),
      samples_(copy_blocks(slice, block_side_m(imaging.geometry, reference_hz),
                           held_share(static_cast<double>(extent.count)), context)),
      operators_(samples_, extent, imaging_, reference_hz) {
  for (std::size_t product = 0; product < samples_.size(); ++product)
    weights_.push_back(operators_.weight(product));
  team.sum(weights_);
}

}  // namespace uvsplat
