#include "engine/plot/rgb_png.hpp"

#include <stdexcept>
#include <vector>

#include <png.h>

namespace uvsplat {

std::string encode_rgb_png(std::span<const std::uint32_t> pixels, int width, int height) {
  std::vector<std::uint8_t> channels;
  channels.reserve(3 * pixels.size());
  for (const std::uint32_t pixel : pixels) {
    for (const int shift : {0, 8, 16})
      channels.push_back(static_cast<std::uint8_t>(pixel >> shift));
  }
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width),
                  .height = static_cast<png_uint_32>(height),
                  .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, channels.data(), 0, nullptr) == 0) {
    throw std::runtime_error(std::string("libpng failed: ") + image.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace uvsplat
