#include "engine/raster/sorting/device_packer.hpp"

#include <algorithm>
#include <cmath>

#include "engine/gpu/device.hpp"
#include "engine/raster/sample_packing.hpp"
#include "spirv/sorting.hpp"

namespace uvsplat::raster {
namespace {

/// What divides the weights by their sum.
glsl::PackParameters weight_scale(const SampleSet& samples) {
  const double total = total_weight(samples);
  glsl::PackParameters scale{};
  if (total > 0)
    scale.weight_scale = static_cast<float>(std::frexp(1 / total, &scale.weight_exponent));
  return scale;
}

}  // namespace

bool sorts_on_device(const gpu::Device& device, const SampleSet& samples) {
  if (device.info().software && !device.strict()) return false;
  return std::ranges::all_of(samples, [&](const SampleChunk& chunk) {
    return chunk.channels() <= max_page_samples(device);
  });
}

double sorting_bytes(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  if (device.software) return 0;
  // Each sample's source stays. A page's raw samples and its two arrays of items do not.
  const auto samples = static_cast<double>(plan.extent.count);
  return 4 * samples + (12 + 2 * 16) * std::min(samples, 8.4e6);
}

DevicePacker::DevicePacker(gpu::Device& device, ProductSets products, const SpriteLayout& layout,
                           double n_centre, SamplePages& pages)
    : device_(device),
      products_(products.begin(), products.end()),
      layout_(layout),
      n_centre_(n_centre),
      pages_(pages) {}

void DevicePacker::sort(const Ordering& ordering, const List& list, const Arrays& arrays,
                        const RunContext& context) {
  const std::vector<RawPage> all = cut_into_pages(*products_.front(), device_);
  if (all.empty()) return;
  std::vector<glsl::PackParameters> scales(products_.size());
  std::ranges::transform(products_, scales.begin(),
                         [](const SampleSet* samples) { return weight_scale(*samples); });
  Items items(device_, std::ranges::max_element(all, {}, &RawPage::samples)->samples);
  for (const RawPage& page : all) {
    context.check_stop();
    const gpu::Buffer table =
        upload_rows(device_, *products_.front(), page,
                    {layout_, n_centre_, 0, ordering.sequence == glsl::sequence_of_tracks});
    std::vector<gpu::Buffer> raws;
    for (const SampleSet* samples : products_) {
      const glsl::PlaceParameters placing{ordering.pixel_order, ordering.side_bits,
                                          raws.empty() ? 0 : 1};
      raws.push_back(upload_raw(device_, *samples, page));
      device_.commands().dispatch({embedded::sorting_place_comp},
                                  {table.whole(), raws.back().whole(), items.range()}, placing,
                                  sorting_groups(page.samples));
    }
    SortedPage sorted(device_, items, page.samples, table, layout_, ordering,
                      pages_.batch_limit(products_.size()));
    if (sorted.batches.empty()) continue;
    list(sorted);
    raw_pages_.push_back(page);
    pages_.add_page(sorted.batches);
    keep(sorted, arrays.addresses);
    pages_.complete(arrays.records, sizeof(Record));
    for (std::size_t i = 0; i < products_.size(); ++i) {
      pages_.complete(*arrays.measured[i], sizeof(Measured));
      pack_page(pages_.size() - 1, table, raws[i], scales[i], *arrays.measured[i],
                i == 0 ? &arrays.records : nullptr);
    }
  }
}

void DevicePacker::keep(const SortedPage& sorted, SampleArray& addresses) {
  pages_.complete(sources_, sizeof(std::uint32_t));
  pages_.complete(addresses, sizeof(std::uint32_t));
  const IndexRange batches = pages_.batches_in(pages_.size() - 1);
  for (int i = batches.begin; i < batches.end; ++i) {
    const glsl::PackParameters range{static_cast<std::uint32_t>(sorted.first_of(i - batches.begin)),
                                     static_cast<std::uint32_t>(pages_.batches()[i].samples)};
    device_.commands().dispatch(
        {embedded::sorting_keep_comp},
        {sorted.items().range(), pages_.part(sources_, i), pages_.part(addresses, i)}, range,
        sorting_groups(range.count));
  }
}

void DevicePacker::run_on_batches(std::size_t page, std::string_view shader,
                                  const gpu::Buffer& table,
                                  const std::function<gpu::Bindings(std::size_t)>& more,
                                  glsl::PackParameters parameters) const {
  for (int i = pages_.batches_in(page).begin; i < pages_.batches_in(page).end; ++i) {
    gpu::Bindings bindings = more(i);
    bindings.insert(bindings.begin(), {table.whole(), gpu::TexelRange{pages_.part(sources_, i),
                                                                      gpu::TexelFormat::r32ui}});
    parameters.count = pages_.batches()[i].samples;
    device_.commands().dispatch({shader}, bindings, parameters, sorting_groups(parameters.count));
  }
  device_.commands().submit();
}

gpu::Buffer DevicePacker::table_of(std::size_t page, double reference_hz) const {
  return upload_rows(device_, *products_.front(), raw_pages_[page],
                     {layout_, n_centre_, reference_hz});
}

void DevicePacker::pack_page(std::size_t page, const gpu::Buffer& table, const gpu::Buffer& raw,
                             glsl::PackParameters scale, const SampleArray& measured,
                             const SampleArray* records) const {
  scale.with_records = records ? 1 : 0;
  const auto arrays = [&](std::size_t batch) -> gpu::Bindings {
    // A binding cannot be left out, even where it is not written.
    return {raw.whole(), pages_.part(measured, batch),
            pages_.part(records ? *records : measured, batch)};
  };
  run_on_batches(page, embedded::sorting_pack_comp, table, arrays, scale);
}

void DevicePacker::pack(const SampleSet& samples, SampleArray& measured, SampleArray* records) {
  const glsl::PackParameters scale = weight_scale(samples);
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    pack_page(page, table_of(page), upload_raw(device_, samples, raw_pages_[page]), scale, measured,
              records);
  }
}

void DevicePacker::pack_taylor_weights(double reference_hz, SampleArray& weights) {
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    run_on_batches(page, embedded::sorting_taylor_comp, table_of(page, reference_hz),
                   [&](std::size_t batch) { return gpu::Bindings{pages_.part(weights, batch)}; });
  }
}

void DevicePacker::unpack(const SampleSet& samples, const SampleArray& prediction,
                          ChunkValues& result) const {
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    const gpu::Buffer values(device_, raw_pages_[page].samples * sizeof(Complex));
    device_.commands().fill(values.whole());
    run_on_batches(page, embedded::sorting_unpack_comp, table_of(page), [&](std::size_t batch) {
      return gpu::Bindings{pages_.part(prediction, batch), values.whole()};
    });
    download_raw(values, samples, raw_pages_[page], result);
  }
}

}  // namespace uvsplat::raster
