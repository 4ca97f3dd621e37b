#include "engine/raster/raster_gridder.hpp"

#include <array>

#include "engine/raster/canvas_gridder.hpp"
#include "engine/raster/sprites.hpp"
#include "spirv/raster/resolve.comp.hpp"
#include "spirv/raster/splat.vert.hpp"
#include "spirv/raster/splat1.frag.hpp"
#include "spirv/raster/splat2.frag.hpp"
#include "spirv/raster/splat3.frag.hpp"
#include "spirv/raster/splat4.frag.hpp"

namespace uvsplat {
namespace {

using namespace raster;

class RasterGridder final : public CanvasGridder {
 public:
  RasterGridder(gpu::Device& device, const ImagingPlan& plan, const SampleSet& samples,
                const RunContext& context)
      : CanvasGridder(device, plan, samples, SpriteLayout(plan, device.info()),
                      gpu::TextureKind::canvas, context) {
    samples_.make_sprites(touched_);
    samples_.upload();
  }

 private:
  void spread(std::size_t batch, IndexRange planes, const Flush& flush) override {
    for (const SpriteGroup& round : draws_touching(samples_.batches()[batch], planes, touched_)) {
      draw(batch, round, planes);
      flush({round.round, round.cells, embedded::raster_resolve_comp, &canvas_, round.shift});
    }
  }

  void draw(std::size_t batch, const SpriteGroup& round, IndexRange planes) {
    const std::array fragment_shaders{embedded::raster_splat1_frag, embedded::raster_splat2_frag,
                                      embedded::raster_splat3_frag, embedded::raster_splat4_frag};
    const DeviceSamples::View view = samples_.view(batch);
    for (IndexRange piece{0, round.sprites.begin}; piece.end < round.sprites.end;) {
      piece = {piece.end, end_of_piece(samples_.batches()[batch], {piece.end, round.sprites.end})};
      commands_.draw(
          {.vertex = tables_.shader(embedded::raster_splat_vert),
           .fragment = tables_.shader(fragment_shaders.at(planes.size() - 1)),
           .target = &canvas_,
           .layers = 2 * planes.size(),
           .area = pixels_of(samples_.batches()[batch], round.cells, round.shift),
           .clear = piece.begin == round.sprites.begin,
           .points = {view.sprites.buffer, view.sprites.offset + piece.begin * sizeof(Sprite),
                      piece.size() * sizeof(Sprite)}},
          {view.records, tables_.kernel(), tables_.planes()},
          glsl::SplatParameters{.first_plane = planes.begin});
      if (piece_samples_ > 0) commands_.submit();
    }
  }

  int end_of_piece(const Batch& batch, IndexRange sprites) const {
    if (piece_samples_ == 0) return sprites.end;
    int end = sprites.begin;
    for (int samples = 0; end < sprites.end && samples < piece_samples_; ++end)
      samples += static_cast<int>(batch.sprites[end].samples);
    return end;
  }
};

}  // namespace

std::unique_ptr<Gridder> make_raster_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context) {
  return std::make_unique<RasterGridder>(device, plan, samples, context);
}

std::string raster_obstacle(const gpu::DeviceInfo& device) {
  if (!device.obstacle.empty()) return device.obstacle;
  if (!device.float_blending) return "it cannot blend into 32-bit float attachments";
  if (!device.fragment_quads) return "its fragment shaders lack quad operations";
  if (device.limits.point_size < 16) return "it cannot draw large points";
  return {};
}

double raster_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  const SpriteLayout layout(plan, device);
  const double side = layout.sprite_pixels();
  const double per_pass = layout.planes_per_pass;
  const double passes = plan.planes.passes_per_sample(layout.planes_per_pass);
  // A software rasterizer shades blocks of 4 × 2 pixels, and a GPU quads of 2 × 2.
  const double pixels = device.software ? (side + 3) * (side + 1) : (side + 1) * (side + 1);
  const double pixel_ns = (device.software ? 1.3 : 0.02) * (1 + per_pass / 8);
  const double short_runs = 1 + 1 / (1 + samples_per_pixel(plan) / 8);
  return static_cast<double>(plan.extent.count) * passes * pixels * pixel_ns * short_runs;
}

double raster_bytes(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  constexpr double sample_bytes = 48;
  const double plane_bytes =
      sizeof(Complex) * plan.span_u() * plan.span_v() + 2 * canvas_plane_bytes;
  return sample_bytes * static_cast<double>(plan.extent.count) +
         SpriteLayout(plan, device).planes_per_pass * plane_bytes;
}

}  // namespace uvsplat
