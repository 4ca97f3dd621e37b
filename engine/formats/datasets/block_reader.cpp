#include "engine/formats/datasets/block_reader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

namespace uvsplat {

BlockReader::BlockReader(Input& input, const ReadPlan& plan, BlockStage stage,
                         std::size_t max_samples)
    : dataset_(input.dataset()),
      times_(input.times()),
      plan_(plan),
      stage_(std::move(stage)),
      max_samples_(max_samples),
      labels_start_(plan.first_row) {
  for (std::size_t i = 0; i < plan.bands.size(); ++i) {
    const ReadBand& band = plan.bands[i];
    const auto serves = [&](const Queue& one) { return one.first_band->request == band.request; };
    const std::size_t queue = std::ranges::find_if(queues_, serves) - queues_.begin();
    if (queue == queues_.size()) {
      Queue& added = queues_.emplace_back(Queue{&band, band.request});
      if (!plan.calibration.empty() && added.request.subtract_model) {
        added.late_subtraction = dataset_.corrections(added.request);
        added.request.subtract_model = false;
      }
      added.corrections = dataset_.corrections(added.request);
    }
    routes_.resize(std::max<std::size_t>(routes_.size(), band.setup + 1));
    routes_[band.setup] = Route{i, queue};
  }
}

void BlockReader::read(Batch& batch, bool blocks) {
  batch.runs.clear();
  batch.blocks.clear();
  Queue* const queue = waiting_queue();
  if (queue == nullptr) return;
  CellRequest& request = queue->request;
  if (blocks) request.needed_correlations = request.cell_correlations;
  const std::size_t count = std::clamp<std::size_t>(max_samples_ / request.channels.size(), 1,
                                                    queue->rows.size() - queue->done);
  dataset_.read_cells(std::span(queue->rows).subspan(queue->done, count), request, batch.cells);
  queue->done += count;
  rows_done_ += count;
  label_rows(batch);
  queue->corrections.apply(batch.cells);
  if (!blocks) return;
  std::optional<VisBlock> less_model;
  if (!queue->late_subtraction.empty()) {
    std::ranges::fill(less_model.emplace(batch.cells).value, 0);
    queue->late_subtraction.apply(*less_model);
  }
  for (const Run run : batch.runs)
    batch.blocks.push_back(staged_block(batch.cells, less_model ? &*less_model : nullptr, run));
}

std::optional<VisBlock> BlockReader::next() {
  do {
    while (blocks_taken_ < batch_.blocks.size()) {
      VisBlock& block = batch_.blocks[blocks_taken_++];
      if (!block.value.empty()) return std::move(block);
    }
    blocks_taken_ = 0;
    read(batch_, true);
  } while (!batch_.runs.empty());
  return {};
}

BlockReader::Queue* BlockReader::waiting_queue() {
  for (;; queue_next_rows()) {
    for (Queue& queue : queues_) {
      if (queue.done < queue.rows.size()) return &queue;
    }
    if (labels_start_ + labels_.size() >= plan_.end_row) return nullptr;
  }
}

void BlockReader::queue_next_rows() {
  labels_start_ += labels_.size();
  dataset_.read_rows(labels_start_, std::min(rows_per_block, plan_.end_row - labels_start_),
                     labels_);
  for (Queue& queue : queues_) {
    queue.rows.clear();
    queue.done = 0;
  }
  for (std::size_t i = 0; i < labels_.size(); ++i) {
    const auto setup = static_cast<std::size_t>(labels_.setup[i]);
    if (labels_.field[i] != plan_.field || setup >= routes_.size()) continue;
    const std::optional<Route>& route = routes_[setup];
    if (!route || !times_.keeps(labels_.time_s[i])) continue;
    if (labels_.is_live(i)) {
      queues_[route->queue].rows.push_back(labels_start_ + i);
      continue;
    }
    const bool autocorrelation = labels_.antenna1[i] == labels_.antenna2[i];
    counts_[autocorrelation ? DropReason::autocorrelation : DropReason::flagged_row] +=
        plan_.bands[route->band].channels.size();
    ++rows_done_;
  }
}

void BlockReader::label_rows(Batch& batch) const {
  VisBlock& cells = batch.cells;
  std::tie(cells.input, cells.pointing) = std::tie(plan_.input, plan_.pointing);
  int setup = -1;
  for (int row = 0, rows = static_cast<int>(cells.rows()); row < rows; ++row) {
    const std::size_t at = cells.source_row[row] - labels_start_;
    if (std::exchange(setup, labels_.setup[at]) != labels_.setup[at])
      batch.runs.push_back({routes_[setup]->band, {row, row}});
    ++batch.runs.back().rows.end;
    cells.antenna1[row] = labels_.antenna1[at];
    cells.antenna2[row] = labels_.antenna2[at];
    cells.time_s[row] = labels_.time_s[at];
    Uvw& uvw = cells.uvw_m[row];
    // A longer baseline could overflow when it is turned into wavelengths.
    constexpr double longest_m = 1e20;
    if (std::abs(uvw.u) + std::abs(uvw.v) + std::abs(uvw.w) < longest_m &&
        std::isfinite(labels_.time_s[at]))
      continue;
    // Spoilt values have each sample counted under its first reason.
    uvw = {};
    cells.time_s[row] = 0;
    std::fill_n(&cells.value[row * cells.row_size()], cells.row_size(),
                std::numeric_limits<float>::quiet_NaN());
  }
}

VisBlock BlockReader::block_of(const VisBlock& cells, Run run) const {
  const ReadBand& band = plan_.bands[run.band];
  VisBlock block{cells.input, cells.pointing, band.channels, cells.correlations};
  block.resize(run.rows.size(), band.channels.size());
  const std::size_t correlations = cells.correlations.size();
  std::size_t target = 0;
  for (int row = run.rows.begin; row < run.rows.end; ++row) {
    copy_row_label(cells, row, block, row - run.rows.begin);
    for (const IndexRange channels : band.runs) {
      const std::size_t source = row * cells.row_size() + channels.begin * correlations;
      const std::size_t count = channels.size() * correlations;
      std::copy_n(&cells.value[source], count, &block.value[target]);
      std::copy_n(&cells.weight[source], count, &block.weight[target]);
      std::copy_n(&cells.flag[source], count, &block.flag[target]);
      target += count;
    }
  }
  return block;
}

VisBlock BlockReader::staged_block(const VisBlock& cells, const VisBlock* less_model,
                                   Run run) const {
  VisBlock block = block_of(cells, run);
  plan_.calibration.apply(block);
  if (less_model)
    std::ranges::transform(block.value, block_of(*less_model, run).value, block.value.begin(),
                           std::plus());
  plan_.bands[run.band].spectral.apply(block);
  stage_.apply(block);
  if (block.correlations != cells.correlations ||
      block.value.size() != block.rows() * block.channels.size() * cells.correlations.size()) {
    throw std::logic_error("a stage changed a block's correlations, or did not resize it");
  }
  return block;
}

}  // namespace uvsplat
