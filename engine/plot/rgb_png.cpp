#include "engine/plot/rgb_png.hpp"

#include <vector>

#include <png.h>
#include <zlib.h>

#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

[[noreturn]] void throw_png_error(png_structp /*png*/, const char* message) {
  throw ResourceError(std::string("cannot encode the picture: ") + message);
}

void append_png_bytes(png_structp png, png_bytep bytes, std::size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(bytes), count);
}

struct PngWriter {
  PngWriter() = default;
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png, &info); }

  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, {}, throw_png_error, {});
  png_infop info = png_create_info_struct(png);
};

}  // namespace

std::string encode_png_bytes(std::span<const std::uint8_t> samples, int width, int height,
                             std::span<const Rgb> palette) {
  const PngWriter writer;
  const auto& [png, info] = writer;
  if (info == nullptr) throw std::bad_alloc();
  std::string bytes;
  png_set_write_fn(png, &bytes, append_png_bytes, [](png_structp /*png*/) {});
  png_set_IHDR(png, info, width, height, 8,
               palette.empty() ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
  if (!palette.empty()) {
    static_assert(sizeof(Rgb) == sizeof(png_color));
    png_set_PLTE(png, info, reinterpret_cast<const png_color*>(palette.data()),
                 static_cast<int>(palette.size()));
    // A colour map's inks are in order, so rows differ by little. A search of noise for longer
    // matches would take most of a preview's time.
    png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
  }
  png_write_info(png, info);
  const std::size_t row_bytes = png_get_rowbytes(png, info);
  for (int y = 0; y < height; ++y) png_write_row(png, &samples[y * row_bytes]);
  png_write_end(png, info);
  return bytes;
}

std::string encode_rgb_png(std::span<const std::uint32_t> pixels, int width, int height) {
  std::vector<std::uint8_t> channels;
  channels.reserve(3 * pixels.size());
  for (const std::uint32_t pixel : pixels) {
    for (const int shift : {0, 8, 16})
      channels.push_back(static_cast<std::uint8_t>(pixel >> shift));
  }
  return encode_png_bytes(channels, width, height, {});
}

}  // namespace uvsplat
