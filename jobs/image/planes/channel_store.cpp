#include "jobs/image/planes/channel_store.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/host_memory.hpp"
#include "engine/samples/row_labels.hpp"

namespace uvsplat {
namespace {

/// The thermal noise is measured between the rows of one chunk, so a chunk should have many.
constexpr double max_joined_samples = 1 << 20;

/// A record holds the arrays of its labels, and then for each batch those of each product.
void for_each_label_array(auto& chunk, const auto& visit) {
  visit(chunk.uvw_m);
  visit(chunk.time_s);
  visit(chunk.antenna1);
  visit(chunk.antenna2);
  if (!chunk.source_row.empty()) visit(chunk.source_row);
}

void for_each_sample_array(auto& chunks, const auto& visit) {
  for (auto& chunk : chunks) {
    visit(chunk.value);
    visit(chunk.weight);
    if (!chunk.remainder.empty()) visit(chunk.remainder);
  }
}

}  // namespace

ChannelStore::ChannelStore(const std::filesystem::path& folder, double bytes,
                           const PlaneLayout& layout, int first, int batch_channels)
    : file_(folder), layout_(layout), first_(first), batch_channels_(batch_channels) {
  file_.expect(bytes);
}

const ChannelStore::Band& ChannelStore::band_of(const std::vector<double>& frequency_hz) {
  const auto [entry, is_new] = bands_.try_emplace(frequency_hz);
  Band& band = entry->second;
  if (!is_new) return band;
  for (std::size_t i = 0; i < frequency_hz.size(); ++i) {
    Columns& columns = band[(layout_.channel_at(frequency_hz[i]) - first_) / batch_channels_];
    columns.places.push_back(i);
    columns.frequency_hz.push_back(frequency_hz[i]);
  }
  std::size_t count = 0;
  for (auto& [batch, columns] : band)
    columns.before = std::exchange(count, count + columns.places.size());
  return band;
}

void ChannelStore::append(const ProductChunks& chunks) {
  const SampleChunk& first = chunks.front();
  const Band& band = band_of(first.frequency_hz);
  auto stream = std::ranges::find_if(streams_, [&](const Stream& one) {
    return one.band == &band && one.input == first.input && one.pointing == first.pointing;
  });
  if (stream == streams_.end()) {
    stream = streams_.insert(stream, {&band, first.input, first.pointing, {}, first.extras()});
    for (const SampleChunk& chunk : chunks) stream->are_means.push_back(chunk.is_mean_of_hands);
  }
  stream->records.push_back({first.rows(), file_.extend(0)});
  const auto write = [&](const auto& array) {
    const auto bytes = std::as_bytes(std::span(array));
    file_.write(file_.extend(bytes.size()), bytes);
  };
  for_each_label_array(first, write);
  for (const auto& [batch, columns] : band) {
    for_each_sample_array(chunks, [&, &places = columns.places](const auto& array) {
      std::remove_cvref_t<decltype(array)> own(first.rows() * places.size());
      for (std::size_t row = 0, at = 0; row < first.rows(); ++row) {
        for (const std::size_t place : places) own[at++] = array[row * first.channels() + place];
      }
      write(own);
    });
  }
}

ProductChunks ChannelStore::read(const Stream& stream, const Columns& columns,
                                 std::span<const Record> records) const {
  std::size_t rows = 0;
  for (const Record& record : records) rows += record.rows;
  ProductChunks chunks;
  for (const bool is_mean : stream.are_means) {
    chunks.push_back({columns.frequency_hz, stream.input, stream.pointing, is_mean});
    chunks.back().resize_rows(rows, stream.extras);
  }
  std::size_t sample_bytes = 0;
  for_each_sample_array(chunks, [&](const auto& array) { sample_bytes += sizeof(array[0]); });
  std::size_t first_row = 0;
  for (const Record& record : records) {
    std::uint64_t offset = record.offset;
    const auto fill = [&](auto& array) {
      const std::size_t in_row = array.size() / rows;
      const auto own = std::span(array).subspan(first_row * in_row, record.rows * in_row);
      file_.read(std::exchange(offset, offset + own.size_bytes()), std::as_writable_bytes(own));
    };
    for_each_label_array(chunks.front(), fill);
    offset += columns.before * record.rows * sample_bytes;
    for_each_sample_array(chunks, fill);
    first_row += record.rows;
  }
  for (SampleChunk& chunk : std::span(chunks).subspan(1)) copy_row_labels(chunks.front(), chunk);
  return chunks;
}

void ChannelStore::replay(int channel, const std::function<void(ProductChunks)>& take) const {
  for (const Stream& stream : streams_) {
    const auto found = stream.band->find((channel - first_) / batch_channels_);
    if (found == stream.band->end()) continue;
    const Columns& columns = found->second;
    const std::size_t channels = columns.places.size();
    const auto row_bytes = static_cast<double>(stream.are_means.size() *
                                               SampleChunk::row_bytes(channels, stream.extras));
    const double max_rows = std::min(max_joined_samples / static_cast<double>(channels),
                                     MemoryLimit::chunk_bytes() / row_bytes);
    for (std::span records(stream.records); !records.empty();) {
      std::size_t count = 1;
      for (std::size_t rows = records[0].rows; count < records.size(); ++count) {
        rows += records[count].rows;
        if (static_cast<double>(rows) > max_rows) break;
      }
      take(read(stream, columns, records.first(count)));
      records = records.subspan(count);
    }
  }
}

}  // namespace uvsplat
