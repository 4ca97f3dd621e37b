#include "engine/formats/datasets/chunk_reader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/formats/datasets/conventions.hpp"
#include "engine/samples/row_labels.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t batch_samples = 32768;
/// Bounds the unfinished chunks of all bands together.
constexpr std::size_t most_pending_samples = 16 * most_chunk_samples;
/// The same under a MemoryLimit, in whole chunks.
constexpr double max_pending_chunks = 4;

std::size_t rows_within(std::size_t samples, std::size_t channels) {
  return std::max<std::size_t>(1, samples / channels);
}

std::size_t rows_in_chunk(const ReadPlan& plan, const ReadBand& band, std::size_t samples) {
  const std::size_t sample_bytes = sizeof(float) + sizeof(Complex) * (plan.remainders ? 2 : 1);
  const auto row_bytes = static_cast<double>(
      band.request.products.size() * (sizeof(Uvw) + 16 + band.channels.size() * sample_bytes));
  const double bytes = MemoryLimit::chunk_bytes() *
                       std::min(max_pending_chunks / static_cast<double>(plan.bands.size()), 1.0);
  const auto rows = static_cast<double>(rows_within(samples, band.channels.size()));
  return static_cast<std::size_t>(std::clamp(bytes / row_bytes, 1.0, rows));
}

}  // namespace

ChunkReader::ChunkReader(Input& input, const ReadPlan& plan, std::size_t chunk_samples)
    : dataset_(input.dataset()),
      times_(input.times()),
      plan_(plan),
      chunk_samples_(
          std::min(chunk_samples,
                   rows_within(most_pending_samples, std::max<std::size_t>(1, plan.bands.size())))),
      block_start_(plan.first_row) {
  collectors_.reserve(plan.bands.size());
  for (const ReadBand& band : plan.bands) {
    const std::size_t queue =
        std::ranges::find(queues_, band.request, &Queue::request) - queues_.begin();
    if (queue == queues_.size()) queues_.push_back({.request = band.request});
    collectors_.push_back({.band = &band,
                           .queue = queue,
                           .rows_to_come = band.rows.live_rows,
                           .chunk_rows = rows_in_chunk(plan, band, chunk_samples_)});
    collector_of_setup_.resize(std::max<std::size_t>(collector_of_setup_.size(), band.setup + 1));
    collector_of_setup_[band.setup] = &collectors_.back();
  }
}

ProductChunks ChunkReader::next() {
  while (finished_.empty()) {
    const auto waiting = std::ranges::find_if(
        queues_, [](const Queue& queue) { return queue.done < queue.rows.size(); });
    if (waiting != queues_.end()) {
      run_alongside([&] { read_batch(*waiting, next_batch_); }, [&] { collect_batch(); });
      std::swap(batch_, next_batch_);
    } else if (!batch_.rows.empty()) {
      collect_batch();
    } else if (block_start_ + block_.size() < plan_.end_row) {
      queue_next_block();
    } else {
      // A share of the rows ends before the census's count.
      for (Collector& collector : collectors_) {
        if (collector.rows_filled > 0) finish_chunks(collector);
      }
      if (finished_.empty()) return {};
    }
  }
  ProductChunks chunks = std::move(finished_.front());
  finished_.pop_front();
  return chunks;
}

void ChunkReader::queue_next_block() {
  block_start_ += block_.size();
  dataset_.read_rows(block_start_, std::min(rows_per_block, plan_.end_row - block_start_), block_);
  for (Queue& queue : queues_) {
    queue.rows.clear();
    queue.done = 0;
  }
  for (std::size_t i = 0; i < block_.size(); ++i) {
    const auto setup = static_cast<std::size_t>(block_.setup[i]);
    if (block_.field[i] != plan_.field || setup >= collector_of_setup_.size()) continue;
    const Collector* collector = collector_of_setup_[setup];
    if (collector == nullptr || !times_.keeps(block_.time_s[i])) continue;
    const bool autocorrelation = block_.antenna1[i] == block_.antenna2[i];
    if (autocorrelation || block_.flagged[i] != 0) {
      counts_[autocorrelation ? DropReason::autocorrelation : DropReason::flagged_row] +=
          collector->band->channels.size();
      ++rows_done_;
    } else {
      queues_[collector->queue].rows.push_back(block_start_ + i);
    }
  }
}

void ChunkReader::read_batch(Queue& queue, Batch& batch) {
  const std::size_t count =
      std::min(queue.rows.size() - queue.done,
               rows_within(std::min(batch_samples, chunk_samples_), queue.request.channels.size()));
  const auto rows = std::span(queue.rows).subspan(queue.done, count);
  dataset_.conventions().read_cells(rows, queue.request, batch.cells);
  batch.rows = rows;
  queue.done += count;
}

void ChunkReader::collect_batch() {
  const auto rows = std::exchange(batch_.rows, {});
  for (std::size_t first = 0; first < rows.size();) first += collect(rows, first);
  rows_done_ += rows.size();
}

std::size_t ChunkReader::collect(std::span<const std::uint64_t> batch, std::size_t first) {
  const int setup = block_.setup[batch[first] - block_start_];
  Collector& collector = *collector_of_setup_[setup];
  if (collector.rows_filled == 0) start_chunks(collector);
  ProductChunks& chunks = collector.chunks;
  const SampleChunk& chunk = chunks.front();

  const std::size_t target = collector.rows_filled * chunk.channels();
  const std::size_t limit = std::min(batch.size(), first + chunk.rows() - collector.rows_filled);
  std::size_t end = first;
  for (; end < limit && block_.setup[batch[end] - block_start_] == setup; ++end) {
    copy_row_labels(batch[end], end, collector);
  }

  for (std::size_t product = 0; product < chunks.size(); ++product)
    convert({static_cast<int>(first), static_cast<int>(end)}, *collector.band, product,
            chunks[product], target);

  if (collector.rows_filled == chunk.rows()) finish_chunks(collector);
  return end - first;
}

void ChunkReader::finish_chunks(Collector& collector) {
  ProductChunks& chunks = collector.chunks;
  for (SampleChunk& chunk : chunks) {
    chunk.resize_rows(collector.rows_filled);
    if (plan_.remainders) chunk.remainder.resize(chunk.size());
    if (&chunk != chunks.data()) uvsplat::copy_row_labels(chunks.front(), chunk);
  }
  finished_.push_back(std::exchange(chunks, {}));
  collector.rows_filled = 0;
}

void ChunkReader::convert(IndexRange rows, const ReadBand& band, std::size_t product,
                          SampleChunk& chunk, std::size_t target) {
  SampleCounts uncounted;
  const auto form = [&](Hands hands, std::size_t source, std::size_t count) {
    form_product(batch_.cells, hands, source, count, &chunk.value[target], &chunk.weight[target],
                 product == 0 ? counts_ : uncounted);
    if (plan_.remainders) {
      chunk.remainder.resize(chunk.size());
      find_remainders(batch_.cells, hands, source, count, &chunk.value[target],
                      &chunk.weight[target], &chunk.remainder[target]);
    }
    target += count;
  };
  const std::size_t width = band.request.channels.size();
  if (const auto own = band.hand_runs.find(product); own != band.hand_runs.end()) {
    for (int row = rows.begin; row < rows.end; ++row) {
      for (const HandRun& run : own->second)
        form(run.hands, row * width + run.channels.begin, run.channels.size());
    }
    return;
  }
  const Hands hands = band.request.products[product];
  if (band.runs.size() == 1) return form(hands, rows.begin * width, rows.size() * width);
  for (int row = rows.begin; row < rows.end; ++row) {
    for (const IndexRange& run : band.runs) form(hands, row * width + run.begin, run.size());
  }
}

void ChunkReader::start_chunks(Collector& collector) const {
  const ReadBand& band = *collector.band;
  // The census says how many rows will come, so no chunk grows or wastes memory. The floor of one
  // only matters if another program changes the file meanwhile.
  const auto rows = std::clamp<std::uint64_t>(collector.rows_to_come, 1, collector.chunk_rows);
  collector.rows_to_come -= std::min(collector.rows_to_come, rows);
  collector.chunks.resize(band.request.products.size());
  for (SampleChunk& chunk : collector.chunks) {
    for (const Channel& channel : band.channels)
      chunk.frequency_hz.push_back(channel.frequency_hz());
    chunk.resize_rows(rows);
  }
}

void ChunkReader::copy_row_labels(std::uint64_t row, std::size_t cell_row, Collector& collector) {
  const std::size_t source = row - block_start_;
  const std::size_t target = collector.rows_filled++;
  SampleChunk& chunk = collector.chunks.front();
  chunk.antenna1[target] = block_.antenna1[source];
  chunk.antenna2[target] = block_.antenna2[source];
  const Uvw& uvw = batch_.cells.uvw_m[cell_row];
  const double time_s = block_.time_s[source];
  if (std::isfinite(uvw.u + uvw.v + uvw.w + time_s)) {
    chunk.uvw_m[target] = uvw;
    chunk.time_s[target] = time_s;
    return;
  }
  // The coordinates stay zero, and spoilt values have each sample counted under its first reason.
  const std::size_t cell_size = batch_.cells.value.size() / batch_.cells.uvw_m.size();
  std::fill_n(&batch_.cells.value[cell_row * cell_size], cell_size,
              std::numeric_limits<float>::quiet_NaN());
}

}  // namespace uvsplat
