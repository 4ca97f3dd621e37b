#include "api/planes/slices.hpp"

#include "engine/visibilities/thermal_noise.hpp"

namespace uvsplat {

SliceCollector::SliceCollector(const PlaneLayout& layout, IndexRange wanted, std::size_t products)
    : layout_(layout), wanted_(wanted) {
  for (int slice = wanted.begin; slice < wanted.end; ++slice) {
    slices_.push_back({layout.interval_of(slice), layout.channel_of(slice),
                       std::vector<SampleSet>(products),
                       std::vector<std::optional<double>>(products)});
  }
}

void SliceCollector::add(ProductChunks chunks) {
  for (PlaneLayout::Piece& piece : layout_.split(std::move(chunks), wanted_)) {
    Slice& slice = slices_[piece.slice - wanted_.begin];
    for (std::size_t product = 0; product < piece.chunks.size(); ++product) {
      bytes_ += static_cast<double>(piece.chunks[product].bytes());
      slice.products[product].push_back(std::move(piece.chunks[product]));
    }
  }
}

void weight_slices(const Weighting& weighting, const ImageGeometry& geometry,
                   const PlaneOptions& options, std::span<Slice> slices) {
  const std::size_t together = options.shares_density() ? options.channels_out : 1;
  for (std::size_t first = 0; first < slices.size(); first += together) {
    std::vector<SampleSet*> counted;
    std::vector<SampleSet*> others;
    for (Slice& slice : slices.subspan(first, together)) {
      for (SampleSet& samples : slice.products)
        (&samples == slice.products.data() ? counted : others).push_back(&samples);
    }
    apply_weighting(weighting, geometry, counted, others);
  }
}

void estimate_thermal_noise(std::span<Slice> slices) {
  for (Slice& slice : slices)
    std::ranges::transform(slice.products, slice.thermal_noise_jy.begin(),
                           estimate_thermal_noise_jy);
}

}  // namespace uvsplat
