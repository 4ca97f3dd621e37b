#include <algorithm>
#include <cmath>

#include "compute/cpu/cpu_backend.hpp"
#include "compute/cpu/pixel_rows.hpp"

namespace uvsplat {
namespace {

using namespace cpu;

/// Calls visit(row, pixels of that row) for the rows of an image, on all threads.
template <class Visitor>
void change_rows(Image& image, Visitor visit) {
  float* pixels = on_host(image).pixels.data();
  scan_rows<int>(image.geometry(), nullptr,
                 [&](const PixelRow& row, int& /*unused*/) { visit(row, pixels + row.start); });
}

template <class Operation>
void combine(Image& target, const Image& source, float factor, Operation operation) {
  const float* pixels = on_host(source).pixels.data();
  change_rows(target, [=](const PixelRow& row, float* values) {
    const float* given = pixels + row.start;
    for (int x = row.x.begin; x < row.x.end; ++x)
      values[x] = operation(values[x], factor * given[x]);
  });
}

/// The two blocks whose centres lie about a pixel, along one axis.
struct Neighbours {
  Neighbours(int pixel, int side, int blocks) {
    const double place = std::clamp((pixel + 0.5) / side - 0.5, 0.0, blocks - 1.0);
    low = static_cast<int>(place);
    high = std::min(low + 1, blocks - 1);
    share = static_cast<float>(place - low);
  }
  float between(float at_low, float at_high) const { return at_low + share * (at_high - at_low); }

  int low;
  int high;
  float share;
};

}  // namespace

void CpuBackend::clear(Image& image) {
  parallel_fill(std::span(on_host(image).pixels), 0.0F);
  on_host(image).remainders.clear();
}

void CpuBackend::apply(PixelOperation operation, Image& target, const Image& source,
                       double factor) {
  on_host(target).remainders.clear();
  const auto with = [&](auto rule) { combine(target, source, static_cast<float>(factor), rule); };
  switch (operation) {
    case PixelOperation::assign:
      return with([](float /*old*/, float value) { return value; });
    case PixelOperation::add:
      return with([](float old, float value) { return old + value; });
    case PixelOperation::hypot:
      return with([](float old, float value) {
        return std::copysign(std::sqrt(old * old + value * value), old);
      });
    case PixelOperation::multiply:
      return with([](float old, float value) { return old * value; });
    case PixelOperation::positive:
      return with([](float /*old*/, float value) { return std::max(value, 0.0F); });
  }
}

void CpuBackend::thin(Image& image, int step, int x, int y) {
  on_host(image).remainders.clear();
  change_rows(image, [=](const PixelRow& row, float* values) {
    const bool kept_row = row.y % step == y % step;
    for (int column = row.x.begin; column < row.x.end; ++column) {
      if (!kept_row || column % step != x % step) values[column] = 0;
    }
  });
}

void CpuBackend::add_points(Image& image, std::span<const PixelValue> points) {
  HostImage& host = on_host(image);
  for (const auto& [x, y, value] : points) host.at(x, y) += value;
}

BlockImage CpuBackend::mean_squares(const Image& image, int side) {
  const HostImage& host = on_host(image);
  BlockImage blocks(host.geometry, side);
  parallel_blocks(host.geometry.height, side, [&](std::size_t first, std::size_t end) {
    std::vector<double> sums(blocks.columns);
    std::vector<double> pixels(blocks.columns);
    for (auto y = static_cast<int>(first); y < static_cast<int>(end); ++y) {
      const IndexRange sky = sky_columns(host.geometry, y);
      for (int x = sky.begin; x < sky.end; ++x) {
        const double value = host.at(x, y);
        if (!std::isfinite(value)) continue;
        sums[x / side] += value * value;
        ++pixels[x / side];
      }
    }
    const int row = static_cast<int>(first) / side;
    for (int column = 0; column < blocks.columns; ++column)
      blocks.at(column, row) = static_cast<float>(sums[column] / std::max(pixels[column], 1.0));
  });
  return blocks;
}

void CpuBackend::interpolate(const BlockImage& blocks, Image& target) {
  on_host(target).remainders.clear();
  std::vector<Neighbours> columns;
  columns.reserve(target.geometry().width);
  for (int x = 0; x < target.geometry().width; ++x)
    columns.emplace_back(x, blocks.side, blocks.columns);
  change_rows(target, [&](const PixelRow& row, float* values) {
    const Neighbours rows(row.y, blocks.side, blocks.rows);
    const auto in_column = [&](int column) {
      return rows.between(blocks.at(column, rows.low), blocks.at(column, rows.high));
    };
    for (int x = row.x.begin; x < row.x.end; ++x)
      values[x] = columns[x].between(in_column(columns[x].low), in_column(columns[x].high));
  });
}

}  // namespace uvsplat
