#include "engine/raster/opengl/sprite_canvas.hpp"

#include <array>

#include "glsl/raster.hpp"

namespace uvsplat::gl {
namespace {

using namespace raster;

static_assert(canvas_plane_bytes % range_alignment == 0);

Object upload(const TableTexels& table, bool filtered) {
  return make_table(table.width, table.layers, table.texels, filtered);
}

}  // namespace

SpriteCanvas::SpriteCanvas(const Context& gl, Programs& programs, const ImagingPlan& plan,
                           const SpriteLayout& layout)
    : SpriteCanvas(programs, TableContents(plan, layout, !gl.strict()), !gl.strict(),
                   plan.planes.touched, layout.planes_per_pass) {}

SpriteCanvas::SpriteCanvas(Programs& programs, const TableContents& tables, bool filtered,
                           int touched, int slots)
    : programs_(programs),
      constants_(tables.constants),
      touched_(touched),
      kernel_table_(upload(tables.kernel, filtered)),
      plane_table_(upload(tables.planes, filtered)),
      canvas_(make_canvas(canvas_side, 2 * slots)),
      sums_(slots * canvas_plane_bytes),
      lost_digits_(slots * canvas_plane_bytes) {
  for (int planes = 1; planes <= slots; ++planes)
    framebuffers_.push_back(make_framebuffer(canvas_, 2 * planes));
}

BufferRange SpriteCanvas::sums(int slot) const {
  return sums_.range(slot * canvas_plane_bytes, sizeof(Complex) * tile_.u.size() * tile_.v.size());
}

void SpriteCanvas::begin_tile(const CellBox& cells, int slots) {
  tile_ = cells;
  compensated_ = false;
  for (int slot = 0; slot < slots; ++slot) sums(slot).clear();
}

void SpriteCanvas::bind_samples(const SampleBuffers::Arrays& arrays) const {
  records_.bind(0, arrays.records);
  glBindTextureUnit(1, kernel_table_.name());
  glBindTextureUnit(2, plane_table_.name());
}

void SpriteCanvas::draw(const SampleBuffers::Arrays& arrays, const SpriteGroup& round,
                        const gpu::Rectangle& pixels, IndexRange planes) {
  const std::array fragment_shaders{
      embedded::gl_raster_splat1_frag, embedded::gl_raster_splat2_frag,
      embedded::gl_raster_splat3_frag, embedded::gl_raster_splat4_frag};
  programs_.use_for_drawing(embedded::gl_raster_splat_vert, fragment_shaders.at(planes.size() - 1),
                            constants_, glsl::SplatParameters{.first_plane = planes.begin});
  bind_samples(arrays);
  glBindVertexArray(point_layout_.name());
  glBindVertexBuffer(0, arrays.sprites.buffer, arrays.sprites.offset, sizeof(Sprite));
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffers_.at(planes.size() - 1).name());
  glViewport(0, 0, canvas_side, canvas_side);
  glScissor(pixels.x, pixels.y, pixels.width, pixels.height);
  for (const GLenum feature : {GL_SCISSOR_TEST, GL_PROGRAM_POINT_SIZE, GL_BLEND}) glEnable(feature);
  glBlendFunc(GL_ONE, GL_ONE);
  glClear(GL_COLOR_BUFFER_BIT);
  glDrawArrays(GL_POINTS, round.sprites.begin, round.sprites.size());
}

void SpriteCanvas::add_round(const Batch& batch, const SampleBuffers::Arrays& arrays,
                             const SpriteGroup& round, IndexRange planes) {
  if (round.round >= plain_rounds && !compensated_) {
    compensated_ = true;
    lost_digits_.whole().clear();
  }
  const gpu::Rectangle pixels = pixels_of(batch, round.cells);
  draw(arrays, round, pixels_of(batch, round.cells, round.shift), planes);

  glBindTextureUnit(0, canvas_.name());
  lost_digits_.whole().bind_as_storage(2);
  const int pitch = tile_.v.size() / 2;
  const int first =
      (round.cells.u.begin - tile_.u.begin) * pitch + (round.cells.v.begin - tile_.v.begin) / 2;
  for (int slot = 0; slot < planes.size(); ++slot) {
    sums(slot).bind_as_storage(1);
    programs_.dispatch(embedded::gl_raster_resolve_comp, {canvas_side, compensated_ ? 1 : 0},
                       glsl::ResolveParameters{pixels.x, pixels.y, pixels.width, 2 * slot, pitch,
                                               first, round.shift.x, round.shift.y},
                       workgroups_for(pixels.width), round.cells.u.size());
  }
}

void SpriteCanvas::read_tile(int slot, const std::function<void(const Complex*)>& use) const {
  sums(slot).read([&](const std::byte* memory) { use(reinterpret_cast<const Complex*>(memory)); });
}

void SpriteCanvas::load(const Batch& batch, const CellBox& cells, int slot, const Complex* first,
                        std::size_t pitch) {
  const gpu::Rectangle pixels = pixels_of(batch, cells);
  // A texel is two cells and a layer takes every other row, so the pitch carries over.
  glPixelStorei(GL_UNPACK_ROW_LENGTH, static_cast<GLint>(pitch));
  for (int parity = 0; parity < 2; ++parity) {
    glTextureSubImage3D(canvas_.name(), 0, pixels.x, pixels.y, 2 * slot + parity, pixels.width,
                        pixels.height, 1, GL_RGBA, GL_FLOAT, first + parity * pitch);
  }
}

void SpriteCanvas::gather(const SampleBuffers::Arrays& arrays, const SlabPart& slab,
                          IndexRange planes) {
  const IndexRange touched = overlap({slab.slab, slab.slab + touched_}, planes);
  if (touched.empty()) return;
  bind_samples(arrays);
  addresses_.bind(3, arrays.addresses);
  glBindTextureUnit(4, canvas_.name());
  arrays.prediction.bind_as_storage(5);
  programs_.dispatch(
      embedded::gl_raster_degrid_comp, constants_,
      glsl::SplatParameters{planes.begin, slab.samples.begin, slab.samples.end,
                            touched.begin - planes.begin, touched.end - planes.begin},
      workgroups_for(slab.samples.size()));
}

}  // namespace uvsplat::gl
