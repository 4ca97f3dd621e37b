#include <array>
#include <cmath>

#include "engine/clean/psf_grid.hpp"
#include "jobs/image/planes/slice_imager.hpp"

namespace uvsplat {

void SliceImager::make_local_psfs(const PsfGrid& grid, const RunContext& context) {
  // A point that comes back fainter than this lies where the telescope hardly sees.
  constexpr float min_response = 0.01F;
  local_psfs_.clear();
  if (!grid.is_on()) return;
  const ImageGeometry& geometry = imaging_.geometry;
  const ImageGeometry window = window_of(grid, geometry);
  if (!plan_) return local_psfs_.assign(grid.cells(), HostImage(window));

  Backend& backend = *imaging_.backend;
  const std::size_t product = leading_product();
  const auto point = backend.make_image(geometry);
  const auto response = backend.make_image(geometry);
  ProductImageLists targets(products());
  targets[product] = {response.get()};
  const auto respond = [&](PartOperators& part, const ProductImageLists& images) {
    if (part.weight(product) > 0) part.make_response(product, *point, *images[product][0], context);
  };
  for (const PsfCell& cell : cells_of(grid, geometry)) {
    context.check_stop();
    const int x = cell.centre_x();
    const int y = cell.centre_y();
    if (geometry.on_sky(x, y)) {
      backend.clear(*point);
      backend.add_points(*point, std::array{PixelValue{x, y, 1}});
      sum_parts(targets, respond, context);
    }
    if (!team_.leads()) continue;
    HostImage copy;
    const float peak = geometry.on_sky(x, y) ? backend.pixel(*response, x, y) : 0;
    local_psfs_.push_back(peak > min_response && std::isfinite(peak)
                              ? psf_about(backend.view(*response, copy), x, y, window)
                              : psf_about(backend.view(*psfs(product).front(), copy),
                                          geometry.centre_x(), geometry.centre_y(), window));
  }
}

}  // namespace uvsplat
