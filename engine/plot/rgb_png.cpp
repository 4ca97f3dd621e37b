#include "engine/plot/rgb_png.hpp"

#include <vector>

#include <png.h>

#include "engine/core/error.hpp"

namespace uvsplat {

std::string encode_png_bytes(std::span<const std::uint8_t> samples, int width, int height,
                             std::span<const Rgb> palette) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width),
                  .height = static_cast<png_uint_32>(height),
                  .format = PNG_FORMAT_RGB};
  if (!palette.empty()) {
    image.format = PNG_FORMAT_RGB_COLORMAP;
    image.flags = PNG_IMAGE_FLAG_FAST;
    image.colormap_entries = palette.size();
  }
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, samples.data(), 0,
                                palette.data()) == 0)
    throw ResourceError(std::string("cannot encode the picture: ") + image.message);
  bytes.resize(size);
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
