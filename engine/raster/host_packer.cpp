#include "engine/raster/host_packer.hpp"

#include <algorithm>

#include "engine/core/parallel.hpp"

namespace uvsplat::raster {
namespace {

constexpr int page_samples = 4 << 20;

/// The places of the samples that any product keeps, with a positive weight and no values.
SampleSet kept_by_any(ProductSets products) {
  SampleSet any(products.front()->size());
  parallel_for(any.size(), [&](std::size_t i) {
    const SampleChunk& first = (*products.front())[i];
    any[i] = {.frequency_hz = first.frequency_hz, .uvw_m = first.uvw_m, .weight = first.weight};
    for (const SampleSet* other : products.subspan(1)) {
      std::ranges::transform(any[i].weight, (*other)[i].weight, any[i].weight.begin(),
                             [](float a, float b) { return std::max(a, b); });
    }
  });
  return any;
}

template <class Element, class Writer>
void write_whole(gpu::Buffer& buffer, Writer&& writer) {
  buffer.write_parts(buffer.bytes(), buffer.bytes(), [&](auto whole, std::size_t /*offset*/) {
    writer(reinterpret_cast<Element*>(whole.data()));
  });
}

}  // namespace

HostPacker::HostPacker(ProductSets products, const SpriteLayout& layout, double n_centre,
                       const Arrange& arrange, SamplePages& pages, SampleArray& addresses,
                       const RunContext& context)
    : first_product_(*products.front()),
      layout_(layout),
      n_centre_(n_centre),
      pages_(pages),
      addresses_(addresses),
      runs_(products.size() == 1 ? sort_samples(first_product_, layout, context)
                                 : sort_samples(kept_by_any(products), layout, context)) {
  for (const SampleChunk& chunk : first_product_) scales_.push_back(chunk.inverse_wavelengths());
  std::vector<Batch> batches = make_batches(runs_, layout, pages.batch_limit(products.size()));
  arrange(batches, runs_);
  for (std::size_t first = 0, end = 0; first < batches.size(); first = end) {
    for (int samples = 0; end < batches.size() && samples <= page_samples; ++end)
      samples += batches[end].samples;
    pages.add_page(std::span(batches).subspan(first, end - first));
  }
  pages.complete(addresses, sizeof(std::uint32_t));
}

void HostPacker::for_each_piece(
    std::size_t page,
    const std::function<void(std::span<const ChannelRun>, std::size_t)>& visit) const {
  // In pieces, because one batch may hold most of a page.
  constexpr std::size_t piece_runs = 1 << 14;
  std::vector<std::pair<std::span<const ChannelRun>, std::size_t>> pieces;
  for (int i = pages_.batches_in(page).begin; i < pages_.batches_in(page).end; ++i) {
    std::size_t sample = pages_.first_sample(i);
    for (std::span rest = pages_.batches()[i].runs; !rest.empty();) {
      const std::span piece = rest.first(std::min(rest.size(), piece_runs));
      pieces.emplace_back(piece, sample);
      for (const ChannelRun& run : piece) sample += run.count;
      rest = rest.subspan(piece.size());
    }
  }
  parallel_for(pieces.size(), [&](std::size_t i) { visit(pieces[i].first, pieces[i].second); });
}

void HostPacker::pack(const SampleSet& samples, SampleArray& measured, SampleArray* records) {
  const double total = total_weight(samples);
  const PackingSource source{samples, scales_, layout_, n_centre_, total > 0 ? 1 / total : 0};
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    write_whole<Measured>(measured[page], [&](Measured* values) {
      if (!records) {
        return for_each_piece(
            page, [&](auto runs, std::size_t at) { pack_values(source, runs, values + at); });
      }
      write_whole<Record>((*records)[page], [&](Record* places) {
        write_whole<std::uint32_t>(addresses_[page], [&](std::uint32_t* addresses) {
          for_each_piece(page, [&](auto runs, std::size_t at) {
            pack_samples(source, runs, {places + at, addresses + at, values + at});
          });
        });
      });
    });
  }
}

void HostPacker::pack_taylor_weights(double reference_hz, SampleArray& weights) {
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    write_whole<float>(weights[page], [&](float* target) {
      for_each_piece(page, [&](auto runs, std::size_t at) {
        raster::pack_taylor_weights(first_product_, runs, reference_hz, target + at);
      });
    });
  }
}

void HostPacker::unpack(const SampleSet& samples, const SampleArray& prediction,
                        ChunkValues& result) const {
  const PackingSource source{samples, scales_, layout_, n_centre_};
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    const gpu::Buffer& buffer = prediction[page];
    buffer.read_parts(buffer.bytes(), buffer.bytes(), [&](auto whole, std::size_t /*offset*/) {
      const auto* values = reinterpret_cast<const Complex*>(whole.data());
      for_each_piece(page, [&](auto runs, std::size_t at) {
        unpack_prediction(source, runs, values + at, result);
      });
    });
  }
}

}  // namespace uvsplat::raster
