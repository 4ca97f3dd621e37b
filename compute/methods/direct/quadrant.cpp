#include "compute/methods/direct/quadrant.hpp"

#include <algorithm>

#include "engine/core/parallel.hpp"

namespace uvsplat::direct {
namespace {

/// Calls visit(pixel's index, sign of each parity) once for each mirror image in the image.
template <class Visitor>
void for_each_mirror(const ImageGeometry& geometry, int column, int row, Visitor&& visit) {
  for (const int along_m : {1, -1}) {
    for (const int along_l : {1, -1}) {
      const int x = geometry.centre_x() - along_l * column;
      const int y = geometry.centre_y() + along_m * row;
      const bool repeated = (along_l < 0 && column == 0) || (along_m < 0 && row == 0);
      if (repeated || x >= geometry.width || y >= geometry.height) continue;
      visit(static_cast<std::size_t>(y) * geometry.width + x,
            Parities{1, 1.0 * along_l, 1.0 * along_m, 1.0 * along_l * along_m});
    }
  }
}

Parities fold(const HostImage& model, int column, int row) {
  Parities flux{};
  for_each_mirror(model.geometry, column, row, [&](std::size_t pixel, const Parities& signs) {
    for (std::size_t i = 0; i < flux.size(); ++i) flux[i] += signs[i] * model.exact(pixel);
  });
  return flux;
}

std::uint8_t index_in(std::vector<int>& offsets, int offset) {
  const auto index = std::ranges::find(offsets, offset) - offsets.begin();
  if (index == std::ssize(offsets)) offsets.push_back(offset);
  return static_cast<std::uint8_t>(index);
}

std::vector<Patch> make_patches(const ImageGeometry& geometry, const HostImage* model) {
  const int across = geometry.centre_x() / patch_side + 1;
  const int down = geometry.centre_y() / patch_side + 1;
  std::vector<Patch> patches(static_cast<std::size_t>(across) * down, Patch{geometry.scale_rad});
  parallel_for(patches.size(), [&](std::size_t index) {
    Patch& patch = patches[index];
    const int left = static_cast<int>(index) % across * patch_side;
    const int top = static_cast<int>(index) / across * patch_side;
    const int right = std::min(left + patch_side, geometry.centre_x() + 1);
    const int bottom = std::min(top + patch_side, geometry.centre_y() + 1);
    for (int row = top; row < bottom; ++row) {
      for (int column = left; column < right; ++column) {
        const double r_squared =
            geometry.r_squared(geometry.centre_x() - column, geometry.centre_y() - row);
        if (r_squared >= 1) continue;
        if (model) {
          const Parities flux = fold(*model, column, row);
          if (flux == Parities{}) continue;
          patch.fluxes.push_back(flux);
        }
        patch.points.push_back(
            {n_minus_1(r_squared), index_in(patch.columns, column), index_in(patch.rows, row)});
      }
    }
  });
  std::erase_if(patches, [](const Patch& patch) { return patch.points.empty(); });
  return patches;
}

}  // namespace

std::vector<Patch> patches_of_sky(const ImageGeometry& geometry) {
  return make_patches(geometry, nullptr);
}

std::vector<Patch> patches_of_model(const HostImage& model) {
  return make_patches(model.geometry, &model);
}

void unfold(const Patch& patch, const std::vector<Parities>& sums, HostImage& image) {
  for (std::size_t i = 0; i < patch.points.size(); ++i) {
    const auto set_pixel = [&](std::size_t pixel, const Parities& signs) {
      double value = 0;
      for (std::size_t part = 0; part < signs.size(); ++part) value += signs[part] * sums[i][part];
      image.pixels[pixel] = static_cast<float>(value);
      if (!image.remainders.empty())
        image.remainders[pixel] = static_cast<float>(value - image.pixels[pixel]);
    };
    const Patch::Point& point = patch.points[i];
    for_each_mirror(image.geometry, patch.columns[point.column], patch.rows[point.row], set_pixel);
  }
}

}  // namespace uvsplat::direct
