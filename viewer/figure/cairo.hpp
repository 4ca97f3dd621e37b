#pragma once

#include <cairo-ft.h>
#include <cairo-pdf.h>
#include <cairo-svg.h>

#include "engine/core/shared_library.hpp"
#include "engine/core/system.hpp"

namespace uvsplat::viewer {

/// It brings FreeType, and the window system's libraries.
inline const SharedLibrary& cairo() {
  static const SharedLibrary library(library_file("cairo", 2), "figures need cairo",
                                     "install it (Debian: apt install libcairo2)");
  return library;
}

// NOLINTBEGIN(readability-identifier-naming)
UVSPLAT_LAZY(cairo, FT_Init_FreeType);
UVSPLAT_LAZY(cairo, FT_New_Memory_Face);
UVSPLAT_LAZY(cairo, cairo_clip);
UVSPLAT_LAZY(cairo, cairo_close_path);
UVSPLAT_LAZY(cairo, cairo_create);
UVSPLAT_LAZY(cairo, cairo_destroy);
UVSPLAT_LAZY(cairo, cairo_fill);
UVSPLAT_LAZY(cairo, cairo_ft_font_face_create_for_ft_face);
UVSPLAT_LAZY(cairo, cairo_get_source);
UVSPLAT_LAZY(cairo, cairo_image_surface_create);
UVSPLAT_LAZY(cairo, cairo_image_surface_get_data);
UVSPLAT_LAZY(cairo, cairo_image_surface_get_stride);
UVSPLAT_LAZY(cairo, cairo_line_to);
UVSPLAT_LAZY(cairo, cairo_move_to);
UVSPLAT_LAZY(cairo, cairo_new_path);
UVSPLAT_LAZY(cairo, cairo_paint);
UVSPLAT_LAZY(cairo, cairo_pattern_set_extend);
UVSPLAT_LAZY(cairo, cairo_pattern_set_filter);
UVSPLAT_LAZY(cairo, cairo_pdf_surface_create_for_stream);
UVSPLAT_LAZY(cairo, cairo_rectangle);
UVSPLAT_LAZY(cairo, cairo_restore);
UVSPLAT_LAZY(cairo, cairo_rotate);
UVSPLAT_LAZY(cairo, cairo_save);
UVSPLAT_LAZY(cairo, cairo_scale);
UVSPLAT_LAZY(cairo, cairo_set_dash);
UVSPLAT_LAZY(cairo, cairo_set_font_face);
UVSPLAT_LAZY(cairo, cairo_set_font_size);
UVSPLAT_LAZY(cairo, cairo_set_line_join);
UVSPLAT_LAZY(cairo, cairo_set_line_width);
UVSPLAT_LAZY(cairo, cairo_set_source_rgb);
UVSPLAT_LAZY(cairo, cairo_set_source_surface);
UVSPLAT_LAZY(cairo, cairo_show_text);
UVSPLAT_LAZY(cairo, cairo_status);
UVSPLAT_LAZY(cairo, cairo_status_to_string);
UVSPLAT_LAZY(cairo, cairo_stroke);
UVSPLAT_LAZY(cairo, cairo_surface_destroy);
UVSPLAT_LAZY(cairo, cairo_surface_finish);
UVSPLAT_LAZY(cairo, cairo_surface_get_type);
UVSPLAT_LAZY(cairo, cairo_surface_mark_dirty);
UVSPLAT_LAZY(cairo, cairo_surface_status);
UVSPLAT_LAZY(cairo, cairo_surface_write_to_png_stream);
UVSPLAT_LAZY(cairo, cairo_svg_surface_create_for_stream);
UVSPLAT_LAZY(cairo, cairo_svg_surface_set_document_unit);
UVSPLAT_LAZY(cairo, cairo_text_extents);
UVSPLAT_LAZY(cairo, cairo_translate);
// NOLINTEND(readability-identifier-naming)

}  // namespace uvsplat::viewer
