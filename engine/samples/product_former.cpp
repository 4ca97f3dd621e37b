#include "engine/samples/product_former.hpp"

#include <algorithm>
#include <utility>

namespace uvsplat {

ProductHands ProductHands::as_difference() const {
  ProductHands difference = *this;
  difference.hands.mix = Hands::Mix::half_difference;
  for (auto& [window, own] : difference.lone) own.mix = Hands::Mix::half_difference;
  return difference;
}

ProductFormer::ProductFormer(std::vector<ProductHands> products, ChunkExtras extras,
                             ChunkLimits limits, FormedChunks& output)
    : products_(std::move(products)), extras_(extras), limits_(limits), output_(&output) {}

void ProductFormer::add(const VisBlock& block) {
  const IndexRange all{0, static_cast<int>(block.channels.size())};
  if (block.channels != channels_) choose_channels(block.channels, {&all, 1});
  add_rows(block, {0, static_cast<int>(block.rows())});
}

void ProductFormer::choose_channels(const std::vector<Channel>& channels,
                                    std::span<const IndexRange> runs) {
  finish();
  channels_ = channels;
  runs_.clear();
  for (const auto& [pair, lone] : products_) {
    std::vector<HandRun>& own = runs_.emplace_back();
    auto channel = channels.begin();
    for (const IndexRange run : runs) {
      for (int i = run.begin; i < run.end; ++i, ++channel) {
        const Hands hands = lone.contains(channel->window) ? lone.at(channel->window) : pair;
        if (i == run.begin || hands != own.back().hands) own.push_back({{i, i}, hands});
        ++own.back().channels.end;
      }
    }
  }
}

void ProductFormer::add_rows(const VisBlock& block, IndexRange rows) {
  while (!rows.empty()) {
    if (chunks_.empty()) start_chunks(block);
    SampleChunk& first = chunks_.front();
    const int count = static_cast<int>(std::min<std::size_t>(rows.size(), rows_left_));
    std::size_t place = first.rows();
    for (std::size_t product = 0; product < chunks_.size(); ++product)
      form(block, {rows.begin, rows.begin + count}, product);
    for (int i = 0; i < count; ++i) copy_row_label(block, rows.begin++, first, place++);
    rows_left_ -= count;
    if (rows_left_ == 0) finish();
  }
}

void ProductFormer::finish() {
  if (chunks_.empty()) return;
  limits_.expected_rows += rows_left_;
  for (SampleChunk& chunk : std::span(chunks_).subspan(1)) copy_row_labels(chunks_.front(), chunk);
  output_->finished.push_back(std::exchange(chunks_, {}));
}

void ProductFormer::start_chunks(const VisBlock& block) {
  const auto row_bytes =
      static_cast<double>(products_.size() * SampleChunk::row_bytes(channels_.size(), extras_));
  const auto max_rows = static_cast<double>(
      std::min<std::uint64_t>(limits_.max_samples / channels_.size(), limits_.expected_rows));
  const auto rows =
      static_cast<std::size_t>(std::max(std::min(limits_.max_bytes / row_bytes, max_rows), 1.0));
  // More rows than expected come only if another program changes the file meanwhile.
  limits_.expected_rows -= std::min<std::uint64_t>(limits_.expected_rows, rows);
  rows_left_ = rows;
  chunks_.resize(products_.size());
  for (SampleChunk& chunk : chunks_) {
    std::tie(chunk.input, chunk.pointing) = std::tie(block.input, block.pointing);
    for (const Channel& channel : channels_) chunk.frequency_hz.push_back(channel.frequency_hz());
    chunk.value.reserve(rows * channels_.size());
    chunk.weight.reserve(rows * channels_.size());
    chunk.uvw_m.reserve(rows);
    chunk.time_s.reserve(rows);
    chunk.antenna1.reserve(rows);
    chunk.antenna2.reserve(rows);
    if (extras_.remainders) chunk.remainder.reserve(rows * channels_.size());
    if (extras_.source_rows) chunk.source_row.reserve(rows);
  }
}

void ProductFormer::form(const VisBlock& block, IndexRange rows, std::size_t product) {
  SampleChunk& chunk = chunks_[product];
  std::size_t target = chunk.size();
  // Growing a little at a time touches the memory while the next batch is being read.
  chunk.resize_rows(chunk.rows() + rows.size(), extras_);
  SampleCounts uncounted;
  const auto form_run = [&](Hands hands, std::size_t source, std::size_t count) {
    form_product(block, hands, source, count, &chunk.value[target], &chunk.weight[target],
                 product == 0 ? output_->counts : uncounted);
    if (extras_.remainders) {
      find_remainders(block, hands, source, count, &chunk.value[target], &chunk.weight[target],
                      &chunk.remainder[target]);
    }
    target += count;
  };
  const std::vector<HandRun>& runs = runs_[product];
  chunk.is_mean_of_hands =
      std::ranges::any_of(runs, [](const HandRun& run) { return !run.hands.single(); });
  const std::size_t width = block.row_size() / block.correlations.size();
  if (runs.size() == 1 && width == chunk.channels())
    return form_run(runs.front().hands, rows.begin * width, rows.size() * width);
  for (int row = rows.begin; row < rows.end; ++row) {
    for (const HandRun& run : runs)
      form_run(run.hands, row * width + run.channels.begin, run.channels.size());
  }
}

}  // namespace uvsplat
