#include "viewer/figure/page.hpp"

#include <cmath>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "viewer/figure/cairo.hpp"
#include "viewer/figure/figure.hpp"

namespace uvsplat::embedded {
extern const std::string_view dejavu_sans;
}

namespace uvsplat::viewer {
namespace {

constexpr double png_pixels_per_point = 300.0 / 72;

cairo_status_t append(void* bytes, const unsigned char* more, unsigned count) {
  static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(more), count);
  return CAIRO_STATUS_SUCCESS;
}

/// cairo keeps it in its caches, so it is never freed.
cairo_font_face_t* figure_font() {
  static cairo_font_face_t* const font = [] {
    FT_Library library = nullptr;
    FT_Face face = nullptr;
    const std::string_view file = embedded::dejavu_sans;
    if (FT_Init_FreeType(&library) != 0 ||
        FT_New_Memory_Face(library, reinterpret_cast<const FT_Byte*>(file.data()), std::ssize(file),
                           0, &face) != 0)
      throw std::bad_alloc();
    return cairo_ft_font_face_create_for_ft_face(face, FT_LOAD_NO_HINTING);
  }();
  return font;
}

}  // namespace

Page::Page(const std::filesystem::path& path, Point size) {
  check_figure_name(path);
  const std::string extension = lower_case(path.extension().string());
  const double scale = extension == ".png" ? png_pixels_per_point : 1;
  surface_.reset(
      extension == ".pdf" ? cairo_pdf_surface_create_for_stream(append, &bytes_, size.x, size.y)
      : extension == ".svg"
          ? cairo_svg_surface_create_for_stream(append, &bytes_, size.x, size.y)
          : cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(size.x * scale),
                                       static_cast<int>(size.y * scale)),
      cairo_surface_destroy);
  if (extension == ".svg") cairo_svg_surface_set_document_unit(surface_.get(), CAIRO_SVG_UNIT_PT);
  pen_.reset(cairo_create(surface_.get()), cairo_destroy);
  cairo_scale(pen_.get(), scale, scale);
  cairo_set_source_rgb(pen_.get(), 1, 1, 1);
  cairo_paint(pen_.get());
  cairo_set_font_face(pen_.get(), figure_font());
  cairo_set_line_join(pen_.get(), CAIRO_LINE_JOIN_ROUND);
}

void Page::trace(std::span<const Point> line, ImU32 colour) {
  const ImVec4 ink = ImColor(colour);
  cairo_set_source_rgb(pen_.get(), ink.x, ink.y, ink.z);
  cairo_new_path(pen_.get());
  for (const auto [x, y] : line) cairo_line_to(pen_.get(), x, y);
}

void Page::stroke(std::span<const Point> line, ImU32 colour, double width, bool dashed) {
  trace(line, colour);
  if (line.size() > 2 && line.front() == line.back()) cairo_close_path(pen_.get());
  const double dash = 3 * width;
  cairo_set_dash(pen_.get(), &dash, dashed ? 1 : 0, 0);
  cairo_set_line_width(pen_.get(), width);
  cairo_stroke(pen_.get());
}

void Page::fill(std::span<const Point> outline, ImU32 colour) {
  trace(outline, colour);
  cairo_fill(pen_.get());
}

double Page::width_of(const std::string& text, double size) {
  cairo_set_font_size(pen_.get(), size);
  cairo_text_extents_t extents;
  cairo_text_extents(pen_.get(), text.c_str(), &extents);
  return extents.x_advance;
}

void Page::write(const std::string& text, Point place, Point anchor, double size, bool upwards) {
  constexpr double capital_height = 0.73;
  const double width = width_of(text, size);
  trace({}, IM_COL32_BLACK);
  cairo_save(pen_.get());
  cairo_translate(pen_.get(), place.x, place.y);
  if (upwards) cairo_rotate(pen_.get(), -pi / 2);
  cairo_move_to(pen_.get(), -anchor.x * width, (1 - anchor.y) * capital_height * size);
  cairo_show_text(pen_.get(), text.c_str());
  cairo_restore(pen_.get());
}

void Page::paint(std::span<const ImU32> colours, int width, Point from, Point to, bool smooth) {
  const int height = static_cast<int>(colours.size()) / width;
  const std::shared_ptr<cairo_surface_t> image(
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height), cairo_surface_destroy);
  unsigned char* const rows = cairo_image_surface_get_data(image.get());
  if (rows == nullptr) throw std::bad_alloc();
  for (std::ptrdiff_t y = 0; y < height; ++y) {
    std::ranges::transform(
        colours.subspan(y * width, width),
        reinterpret_cast<std::uint32_t*>(rows + y * cairo_image_surface_get_stride(image.get())),
        [](ImU32 colour) {
          return (colour & 0xff) << 16 | (colour & 0xff00) | (colour >> 16 & 0xff);
        });
  }
  cairo_surface_mark_dirty(image.get());
  cairo_save(pen_.get());
  cairo_translate(pen_.get(), from.x, from.y);
  cairo_scale(pen_.get(), (to.x - from.x) / width, (to.y - from.y) / height);
  cairo_set_source_surface(pen_.get(), image.get(), 0, 0);
  cairo_pattern_set_filter(cairo_get_source(pen_.get()),
                           smooth ? CAIRO_FILTER_BILINEAR : CAIRO_FILTER_NEAREST);
  if (cairo_surface_get_type(surface_.get()) != CAIRO_SURFACE_TYPE_SVG)
    cairo_pattern_set_extend(cairo_get_source(pen_.get()), CAIRO_EXTEND_PAD);
  cairo_new_path(pen_.get());
  cairo_rectangle(pen_.get(), 0, 0, width, height);
  cairo_fill(pen_.get());
  cairo_restore(pen_.get());
}

void Page::clipped(const Bounds& box, const std::function<void()>& draw) {
  cairo_save(pen_.get());
  cairo_new_path(pen_.get());
  cairo_rectangle(pen_.get(), box.low.x, box.low.y, box.width(), box.height());
  cairo_clip(pen_.get());
  draw();
  cairo_restore(pen_.get());
}

std::string Page::finish() {
  cairo_status_t status = cairo_status(pen_.get());
  if (status == CAIRO_STATUS_SUCCESS &&
      cairo_surface_get_type(surface_.get()) == CAIRO_SURFACE_TYPE_IMAGE)
    status = cairo_surface_write_to_png_stream(surface_.get(), append, &bytes_);
  cairo_surface_finish(surface_.get());
  if (status == CAIRO_STATUS_SUCCESS) status = cairo_surface_status(surface_.get());
  if (status == CAIRO_STATUS_SUCCESS) return std::move(bytes_);
  throw ResourceError(std::string("the figure could not be drawn: ") +
                      cairo_status_to_string(status) + "; show fewer images");
}

}  // namespace uvsplat::viewer
