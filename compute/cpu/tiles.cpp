#include "compute/cpu/tiles.hpp"

#include <algorithm>
#include <tuple>

namespace uvsplat::cpu {

ColouredTiles make_tiles(std::span<const ChannelRun> runs) {
  std::vector<Piece> pieces;
  for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
    const ChannelRun& head = runs[first];
    int samples = 0;
    while (end < runs.size() && runs[end].address == head.address &&
           runs[end].tile() == head.tile() && samples < piece_samples) {
      samples += runs[end++].count;
    }
    pieces.push_back({runs.subspan(first, end - first), head.slab(), samples});
  }
  std::ranges::sort(pieces, {}, [](const Piece& piece) {
    return std::tuple(piece.runs.front().y(), piece.runs.front().x(), piece.runs.data());
  });

  ColouredTiles colours;
  for (const Piece& piece : pieces) {
    const int x = piece.runs.front().x();
    const int y = piece.runs.front().y();
    std::vector<Tile>& tiles = colours[y % 2 * 2 + x % 2];
    if (tiles.empty() || tiles.back().x != x || tiles.back().y != y) tiles.push_back({x, y});
    tiles.back().pieces.push_back(piece);
  }
  return colours;
}

}  // namespace uvsplat::cpu
