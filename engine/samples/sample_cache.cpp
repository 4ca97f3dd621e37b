#include "engine/samples/sample_cache.hpp"

#include <cmath>

#include "engine/core/parallel.hpp"
#include "engine/samples/row_labels.hpp"

namespace uvsplat {
namespace {

/// Calls visit(offset in the record, array) for each array of chunk `index`, in the file's order,
/// and returns the record's size.
template <class Sets, class Visitor>
std::uint64_t for_each_array(Sets& products, std::size_t index, Visitor&& visit) {
  std::uint64_t offset = 0;
  const auto each = [&](auto&... arrays) {
    ((visit(offset, std::span(arrays)), offset += std::span(arrays).size_bytes()), ...);
  };
  auto& first = products.front()[index];
  each(first.uvw_m, first.time_s, first.antenna1, first.antenna2, first.source_row);
  for (auto& samples : products)
    each(samples[index].value, samples[index].weight, samples[index].remainder);
  return offset;
}

}  // namespace

void SampleCache::append(const std::vector<SampleSet>& products) {
  const std::size_t first = entries_.size();
  for (std::size_t i = 0; i < products.front().size(); ++i) {
    const SampleChunk& chunk = products.front()[i];
    entries_.push_back({&*bands_.insert(chunk.frequency_hz).first, chunk.input, chunk.pointing,
                        chunk.rows(), chunk.extras(),
                        file_->extend(for_each_array(products, i, [](auto, auto) {})),
                        static_cast<double>(chunk.bytes() * products_)});
    bytes_ += entries_.back().bytes;
  }
  store({first, entries_.size()}, products);
}

std::vector<double> SampleCache::frequencies_hz() const {
  std::vector<double> all;
  for (const std::vector<double>& band : bands_) all.insert(all.end(), band.begin(), band.end());
  return all;
}

std::vector<SampleCache::Part> SampleCache::parts(double max_bytes) const {
  std::vector<Part> parts;
  double left = bytes_;
  for (Part part; part.end < entries_.size(); parts.push_back(part)) {
    const double even_bytes = left / std::max(std::ceil(left / max_bytes), 1.0);
    double bytes = 0;
    part.first = part.end;
    do {
      bytes += entries_[part.end++].bytes;
    } while (part.end < entries_.size() && bytes < even_bytes &&
             bytes + entries_[part.end].bytes <= max_bytes);
    left -= bytes;
  }
  return parts;
}

void SampleCache::load(Part part, std::vector<SampleSet>& products) const {
  products.resize(products_);
  for (SampleSet& samples : products) samples.resize(part.end - part.first);
  parallel_for(part.end - part.first, [&](std::size_t i) {
    const Entry& entry = entries_[part.first + i];
    for (SampleSet& samples : products) {
      SampleChunk& chunk = samples[i];
      // A vector that grows may double, and one that shrinks keeps its memory.
      if (entry.rows != chunk.rows() || entry.frequency_hz->size() != chunk.channels()) chunk = {};
      std::tie(chunk.frequency_hz, chunk.input, chunk.pointing) =
          std::tie(*entry.frequency_hz, entry.input, entry.pointing);
      chunk.resize_rows(entry.rows, entry.extras);
    }
    for_each_array(products, i, [&](std::uint64_t offset, auto array) {
      file_->read(entry.offset + offset, std::as_writable_bytes(array));
    });
    for (SampleSet& samples : std::span(products).subspan(1))
      copy_row_labels(products.front()[i], samples[i]);
  });
}

void SampleCache::store(Part part, const std::vector<SampleSet>& products) {
  for (std::size_t i = 0; i < part.end - part.first; ++i) {
    for_each_array(products, i, [&](std::uint64_t offset, auto array) {
      file_->write(entries_[part.first + i].offset + offset, std::as_bytes(array));
    });
  }
}

}  // namespace uvsplat
