#include "engine/raster/raster_gridder.hpp"

#include <array>

#include "engine/raster/canvas_gridder.hpp"
#include "engine/raster/device_sprites.hpp"
#include "engine/raster/sprites.hpp"
#include "spirv/raster.hpp"

namespace uvsplat {
namespace {

using namespace raster;

/// The number of products to a pass with which a sample is drawn least often.
int best_products_per_pass(const WPlanes& planes, int slots, int products) {
  const auto draws = [&](int together) {
    return static_cast<double>(gpu::groups_for(products, together)) *
           planes.passes_per_sample(slots / together);
  };
  int best = 1;
  for (int together = 2; together <= std::min(slots, products); ++together) {
    if (draws(together) < draws(best)) best = together;
  }
  return best;
}

class RasterGridder final : public CanvasGridder {
 public:
  RasterGridder(gpu::Device& device, const ImagingPlan& plan, ProductSets products,
                const RunContext& context)
      : CanvasGridder(device, plan, products,
                      SpriteLayout(plan, device.info(), static_cast<int>(products.size())),
                      gpu::TextureKind::canvas),
        sprites_(device, samples_, layout_, touched_, context),
        products_per_pass_(best_products_per_pass(plan.planes, layout_.planes_per_pass,
                                                  static_cast<int>(products.size()))) {}

  int products_per_pass() const override { return products_per_pass_; }

 private:
  /// A fragment shader, and what it reads.
  struct Shading {
    gpu::Shader shader;
    gpu::Bindings bindings;
    glsl::SplatParameters parameters;
  };

  void spread(std::size_t batch, IndexRange planes, const Flush& flush) override {
    for (const SpriteGroup& round : draws_touching(samples_.batches()[batch], planes, touched_)) {
      draw(batch, round, planes);
      flush({round.round, round.cells, embedded::raster_resolve_comp, &canvas(), round.shift});
    }
  }

  Shading shading(std::size_t batch, IndexRange planes) const {
    const std::array for_one{embedded::raster_splat1_frag, embedded::raster_splat2_frag,
                             embedded::raster_splat3_frag, embedded::raster_splat4_frag};
    const std::array for_several{embedded::raster_products2_frag, embedded::raster_products3_frag,
                                 embedded::raster_products4_frag};
    const int products = products_.size();
    const int slots = products * planes.size();
    Shading shading{
        tables_.shader(products == 1 ? for_one.at(slots - 1) : for_several.at(slots - 2)),
        {samples_.view(batch).records, tables_.kernel(), tables_.planes()},
        {.first_plane = planes.begin}};
    if (products == 1) return shading;
    const DeviceSamples::Selected values = samples_.selected(batch, products_);
    shading.shader.constants.push_back(products);
    // The shader has a binding for each further slot, whether or not it is read.
    for (int i = 1; i < glsl::max_planes_per_pass; ++i)
      shading.bindings.emplace_back(values.arrays[std::min(i, products - 1) - 1]);
    shading.parameters.value_offset = values.offset;
    shading.parameters.bare_values = values.bare;
    return shading;
  }

  void draw(std::size_t batch, const SpriteGroup& round, IndexRange planes) {
    const Shading fragments = shading(batch, planes);
    for (IndexRange piece{0, round.sprites.begin}; piece.end < round.sprites.end;) {
      piece = {piece.end, end_of_piece(samples_.batches()[batch], {piece.end, round.sprites.end})};
      commands_.draw({.vertex = tables_.shader(embedded::raster_splat_vert),
                      .fragment = fragments.shader,
                      .target = &canvas(),
                      .layers = 2 * products_.size() * planes.size(),
                      .area = pixels_of(samples_.batches()[batch], round.cells, round.shift),
                      .clear = piece.begin == round.sprites.begin,
                      .points = sprites_.range(batch, piece)},
                     fragments.bindings, fragments.parameters);
      if (piece_samples_ > 0) commands_.submit();
    }
  }

  int end_of_piece(const Batch& batch, IndexRange sprites) const {
    if (piece_samples_ == 0 || batch.sprites.empty()) return sprites.end;
    int end = sprites.begin;
    for (int samples = 0; end < sprites.end && samples < piece_samples_; ++end)
      samples += static_cast<int>(batch.sprites[end].samples);
    return end;
  }

  DeviceSprites sprites_;
  int products_per_pass_;
};

}  // namespace

std::unique_ptr<Gridder> make_raster_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context) {
  return std::make_unique<RasterGridder>(device, plan, std::array{&samples}, context);
}

std::unique_ptr<Gridder> make_shared_raster_gridder(gpu::Device& device, const ImagingPlan& plan,
                                                    std::span<const SampleSet* const> products,
                                                    const RunContext& context) {
  return std::make_unique<RasterGridder>(device, plan, products, context);
}

std::string raster_obstacle(const gpu::DeviceInfo& device) {
  if (!device.obstacle.empty()) return device.obstacle;
  if (device.limits.point_size == 0) return "it has no graphics queue";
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
  return sample_bytes * static_cast<double>(plan.extent.count) + sorting_bytes(device, plan) +
         SpriteLayout(plan, device).planes_per_pass * plane_bytes;
}

}  // namespace uvsplat
