#include "engine/raster/sorting/sorted_page.hpp"

#include <algorithm>

#include "engine/gpu/device.hpp"
#include "engine/raster/sorting/raw_page.hpp"
#include "spirv/sorting.hpp"

namespace uvsplat::raster {

SortedPage::SortedPage(gpu::Device& device, Items& items, std::size_t count,
                       const gpu::Buffer& table, const SpriteLayout& layout,
                       const Ordering& ordering, int batch_limit)
    : items_(items), layout_(layout) {
  const auto slabs = static_cast<std::uint32_t>(layout.slabs);
  items.sort(count, (slabs << 2 * tile_bits) - 1, tile_count(layout) * tile_count(layout));
  find_batches(items.survey(count, ordering.rules), batch_limit);
  if (batches.empty()) return;
  const int kept = firsts_.back() + batches.back().samples;
  const std::uint32_t end_group = deal(device, table, ordering);
  items.sort(kept, ordering.sequence == glsl::sequence_of_pixels ? 0 : count - 1, end_group - 1);
  pieces_ = items.survey(kept, ordering.rules);
  find_groups();
}

CellBox SortedPage::cells_of(const glsl::Piece& piece, const Batch& batch) const {
  return hull(batch.cells_at(piece.min_address, layout_),
              batch.cells_at(piece.max_address, layout_));
}

void SortedPage::find_batches(const std::vector<glsl::Piece>& pieces, int batch_limit) {
  const int side = tile_count(layout_);
  for (const glsl::Piece& piece : pieces) {
    const int x = static_cast<int>(piece.group) % side;
    const int y = static_cast<int>(piece.group) / side;
    if (y == side) break;  // The dropped samples.
    const int tile = y << 8 | x;
    if (batches.empty() || batches.back().tile != tile ||
        piece.end - firsts_.back() > batch_limit) {
      batches.push_back({tile, layout_.cell(y * tile_pixels), layout_.cell(x * tile_pixels)});
      firsts_.push_back(piece.first);
    }
    Batch& batch = batches.back();
    if (batch.slabs.empty() || batch.slabs.back().slab != piece.slab)
      batch.slabs.push_back({piece.slab, {batch.samples, batch.samples}});
    SlabPart& part = batch.slabs.back();
    part.samples.end = batch.samples = piece.end - firsts_.back();
    part.cells = hull(part.cells, cells_of(piece, batch));
  }
}

std::uint32_t SortedPage::deal(gpu::Device& device, const gpu::Buffer& table,
                               const Ordering& ordering) {
  glsl::DealParameters parameters{
      .bin_bits = ordering.pixel_order == glsl::pixels_by_strips ? ordering.side_bits : 0,
      .round_samples = static_cast<std::uint32_t>(ordering.round_samples),
      .parts_crowds = ordering.parts_crowds ? 1 : 0,
      .sequence = ordering.sequence};
  for (std::size_t i = 0; i < batches.size(); ++i) {
    const Shift period = ordering.period ? ordering.period(batches[i]) : Shift{1, 1};
    parameters.period_x = period.x;
    parameters.period_y = period.y;
    for (const SlabPart& part : batches[i].slabs) {
      parts_.push_back({i, part.slab, parameters.first_group});
      parameters.first = firsts_[i] + part.samples.begin;
      parameters.end = firsts_[i] + part.samples.end;
      device.commands().dispatch({embedded::sorting_deal_comp},
                                 {table.whole(), items_.range(), items_.spare()}, parameters,
                                 sorting_groups(part.samples.size()));
      parameters.first_group +=
          glsl::group_kinds * gpu::groups_for(part.samples.size(), ordering.round_samples);
    }
  }
  device.commands().submit();
  items_.swap_with_spare();
  return parameters.first_group;
}

void SortedPage::find_groups() {
  for (auto first = pieces_.cbegin(), end = first; first != pieces_.cend(); first = end) {
    const Part& part = std::ranges::upper_bound(parts_, first->group, {}, &Part::first_group)[-1];
    CellBox cells;
    for (; end != pieces_.cend() && end->group == first->group; ++end)
      cells = hull(cells, cells_of(*end, batches[part.batch]));
    const auto number = static_cast<int>(first->group - part.first_group);
    const int batch_first = firsts_[part.batch];
    groups.push_back({part.batch,
                      part.slab,
                      number / glsl::group_kinds,
                      number % glsl::group_kinds,
                      {first->first - batch_first, end[-1].end - batch_first},
                      cells,
                      {first, end}});
  }
}

}  // namespace uvsplat::raster
