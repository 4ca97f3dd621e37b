#include "jobs/mri/image_file.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/arrays/array_file.hpp"
#include "engine/formats/arrays/npy.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/plot/rgb_png.hpp"

namespace uvsplat::mri {
namespace {

namespace fs = std::filesystem;

bool names_png(const fs::path& path) {
  return lower_case(path.extension().string()) == ".png";
}

/// Magnitudes from black at zero to white at the largest, with x down the page and y across it.
/// Slices and coils are tiles.
std::string encode_picture(const Reconstruction& made) {
  const auto [rows, columns, slices] = made.size;
  const std::size_t tiles = made.coils() * slices;
  const auto across = static_cast<std::size_t>(std::ceil(std::sqrt(tiles)));
  const std::size_t width = across * columns;
  const std::size_t height = (tiles + across - 1) / across * rows;
  float largest = 0;
  for (const std::complex<float> pixel : made.images) largest = std::max(largest, std::abs(pixel));
  std::vector<std::uint32_t> page(width * height);
  for (std::size_t i = 0; i < made.images.size() && largest > 0; ++i) {
    const std::size_t tile = i / made.pixels() * slices + i % slices;
    const std::size_t row = tile / across * rows + i / slices / columns % rows;
    const std::size_t column = tile % across * columns + i / slices % columns;
    page[row * width + column] = 0x010101 * std::lround(std::abs(made.images[i]) / largest * 255);
  }
  return encode_rgb_png(page, static_cast<int>(width), static_cast<int>(height));
}

void write_for_bart(const fs::path& path, const Reconstruction& made) {
  ArrayShape shape(made.size.begin(), made.size.end());
  std::string bytes;
  for (std::size_t coil = 0; coil < made.coils(); ++coil) {
    const auto image = std::span(made.images).subspan(coil * made.pixels(), made.pixels());
    bytes += transposed_bytes(bytes_of(image), shape, sizeof(image[0]));
  }
  shape.push_back(made.coils());
  write_cfl(path, shape, bytes);
}

}  // namespace

void check_image_file(const fs::path& path, const KSpaceFiles& inputs) {
  const fs::path extension = path.extension();
  if (!path.has_filename() || !(names_png(path) || names_npy(path) || extension.empty() ||
                                extension == ".cfl" || extension == ".hdr")) {
    throw UsageError(fmt::format("the output {} names no format; end it with .cfl, .npy or .png",
                                 path.string()));
  }
  for (const fs::path& output : names_png(path) ? std::vector{path} : files_of_array(path)) {
    for (const fs::path& array : {inputs.data, inputs.trajectory}) {
      for (const fs::path& input : files_of_array(array)) {
        std::error_code ignored;
        if (!fs::equivalent(output, input, ignored)) continue;
        throw UsageError(fmt::format("the output {} would change the input {}; choose another name",
                                     output.string(), input.string()));
      }
    }
    check_writable(output);
  }
}

void write_image_file(const fs::path& path, const Reconstruction& made) {
  if (names_png(path)) {
    write_text_file(path, encode_picture(made));
  } else if (names_npy(path)) {
    ArrayShape shape{made.coils()};
    shape.insert(shape.end(), made.size.begin(), made.size.end());
    std::erase(shape, 1);
    write_text_file(path, encode_npy(shape, made.images));
  } else {
    write_for_bart(path, made);
  }
}

}  // namespace uvsplat::mri
