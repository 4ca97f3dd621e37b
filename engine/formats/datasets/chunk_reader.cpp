#include "engine/formats/datasets/chunk_reader.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t batch_samples = 32768;
/// Bounds the unfinished chunks of all bands together.
constexpr std::size_t max_pending_samples = std::size_t{1} << 22;
/// The same under a MemoryLimit, in whole chunks.
constexpr double max_pending_chunks = 4;

std::size_t samples_in_chunk(const ReadPlan& plan, std::size_t wanted) {
  return std::min(wanted, max_pending_samples / std::max<std::size_t>(1, plan.bands.size()));
}

}  // namespace

ChunkReader::ChunkReader(Input& input, const ReadPlan& plan, BlockStage stage,
                         std::size_t chunk_samples)
    : blocks_(input, plan, std::move(stage),
              std::min(batch_samples, samples_in_chunk(plan, chunk_samples))) {
  for (const ReadBand& band : plan.bands) {
    const double share = std::min(max_pending_chunks / static_cast<double>(plan.bands.size()), 1.0);
    const ChunkLimits limits{band.rows.live_rows, samples_in_chunk(plan, chunk_samples),
                             share * MemoryLimit::chunk_bytes()};
    formers_.emplace_back(band.products, plan.extras, limits, formed_);
    if (!blocks_.has_stage()) formers_.back().choose_channels(band.channels, band.runs);
  }
}

ProductChunks ChunkReader::next() {
  while (formed_.finished.empty()) {
    run_alongside([&] { blocks_.read(next_batch_, blocks_.has_stage()); }, [&] { form_batch(); });
    std::swap(batch_, next_batch_);
    if (!batch_.runs.empty()) continue;
    // A share of the rows ends before the census's count.
    for (ProductFormer& former : formers_) former.finish();
    if (formed_.finished.empty()) return {};
  }
  ProductChunks chunks = std::move(formed_.finished.front());
  formed_.finished.pop_front();
  return chunks;
}

SampleCounts ChunkReader::counts() const {
  SampleCounts counts = blocks_.counts();
  return counts += formed_.counts;
}

void ChunkReader::form_batch() {
  for (std::size_t i = 0; i < batch_.runs.size(); ++i) {
    const auto [band, rows] = batch_.runs[i];
    if (batch_.blocks.empty()) {
      formers_[band].add_rows(batch_.cells, rows);
    } else if (!batch_.blocks[i].value.empty()) {
      formers_[band].add(batch_.blocks[i]);
    }
  }
}

}  // namespace uvsplat
