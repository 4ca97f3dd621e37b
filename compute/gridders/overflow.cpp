#include "compute/gridders/overflow.hpp"

#include <algorithm>

#include "compute/cpu/cpu_grid.hpp"
#include "compute/cpu/cpu_gridder.hpp"
#include "engine/gpu/commands.hpp"
#include "shaders/raster/raster.h"
#include "spirv/gridders.hpp"

namespace uvsplat::compute {
namespace {

/// Rows go to the device in bands of this size. It holds a row of the largest grid.
constexpr std::size_t band_bytes = std::size_t{16} << 20;

}  // namespace

void OverflowingRuns::add(std::span<const ChannelRun> runs) {
  const std::scoped_lock lock(lock_);
  runs_.insert(runs_.end(), runs.begin(), runs.end());
}

std::vector<ChannelRun> OverflowingRuns::sorted() const {
  std::vector<ChannelRun> runs = runs_;
  std::ranges::sort(runs, {}, [](const auto& run) { return std::pair(run.chunk, run.first); });
  return runs;
}

Overflow::Overflow(gpu::Device& device, const ImagingPlan& plan, const SampleSet& samples,
                   const OverflowingRuns& runs, const RunContext& context)
    : device_(device), samples_(samples), band_(device, band_bytes) {
  copy_rows(runs);
  copy_weights();
  gridder_ = cpu::make_gridder(plan, copy_, context);
  CellBox cells;
  for (int plane = 0; plane < plan.planes.count(); ++plane) {
    cells = hull(cells, gridder_->footprint(plane));
  }
  grid_ = std::make_unique<cpu::CpuGrid<float>>(
      cells, std::min(gridder_->planes_per_pass(), plan.planes.count()));
}

void Overflow::copy_rows(const OverflowingRuns& runs) {
  for (const ChannelRun& run : runs.sorted()) {
    const SampleChunk& chunk = samples_[run.chunk];
    const std::size_t channels = chunk.channels();
    const bool new_chunk = runs_.empty() || runs_.back().source.chunk != run.chunk;
    if (new_chunk) copy_.push_back({chunk.frequency_hz});
    std::vector<Uvw>& rows = copy_.back().uvw_m;
    if (new_chunk || runs_.back().source.first / channels != run.first / channels) {
      rows.push_back(chunk.uvw_m[run.first / channels]);
    }
    runs_.push_back({run, copy_.size() - 1, (rows.size() - 1) * channels + run.first % channels});
  }
  for (SampleChunk& chunk : copy_) {
    chunk.resize_rows(chunk.rows());
    std::ranges::fill(chunk.value, Complex{});
    std::ranges::fill(chunk.weight, 0.0F);
  }
}

void Overflow::copy_weights() {
  for (const auto& [source, chunk, first] : runs_)
    std::copy_n(&samples_[source.chunk].weight[source.first], source.count,
                &copy_[chunk].weight[first]);
  // The CPU's gridder divides by the weight of its own samples alone.
  const double total = total_weight(samples_);
  share_of_weight_ = total > 0 ? static_cast<float>(total_weight(copy_) / total) : 0;
}

void Overflow::reload() {
  copy_weights();
  gridder_->reload();
}

void Overflow::select(const Values& values) {
  if (runs_.empty()) return;
  const HostValues<float> selected(values, samples_);
  for (const auto& [source, chunk, first] : runs_) {
    for (std::size_t i = 0; i < source.count; ++i)
      copy_[chunk].value[first + i] =
          selected.at(samples_[source.chunk], source.chunk, source.first + i);
  }
}

void Overflow::grid(IndexRange planes, const RunContext& context) {
  gridder_->grid(planes, *grid_, context);
}

void Overflow::add_to(const gpu::DeviceGrid& grid, int plane, int slot, const CellBox& footprint) {
  const CellBox cells = overlap(gridder_->footprint(plane), footprint);
  if (cells.empty()) return;
  const auto& summed = dynamic_cast<const cpu::CpuGrid<float>&>(*grid_);
  const std::size_t pitch = grid.pitch();
  const int band_rows = static_cast<int>(band_bytes / (pitch * sizeof(Complex)));
  for (int first = cells.u.begin; first < cells.u.end; first += band_rows) {
    const IndexRange rows{first, std::min(first + band_rows, cells.u.end)};
    std::vector<Complex> band(rows.size() * pitch);
    for (int u = rows.begin; u < rows.end; ++u) {
      std::ranges::transform(std::span(summed.at(slot, u, cells.v.begin), cells.v.size()),
                             &band[(u - first) * pitch + grid.column(cells.v.begin)],
                             [&](Complex cell) { return cell * share_of_weight_; });
    }
    band_.write<Complex>(band);
    device_.commands().dispatch(
        {embedded::gridders_add_cells_comp},
        {band_.range(0, band.size() * sizeof(Complex)), grid.rows(slot, rows)}, {},
        {gpu::groups_for(band.size() / 2, glsl::raster_workgroup)});
  }
}

}  // namespace uvsplat::compute
