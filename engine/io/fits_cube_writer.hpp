#pragma once

#include <memory>
#include <span>

#include "engine/io/fits_image.hpp"

namespace uvsplat {

class FitsWriter;

/// Whether these products lie at even steps along a STOKES axis.
bool fits_one_axis(std::span<const Product> products);

/// Writes a cube a plane at a time, in any order. It appears once the last plane is in.
class FitsCubeWriter {
 public:
  /// The FREQ axis runs evenly from the first frequency to the last. The header's beam is unused.
  FitsCubeWriter(const std::filesystem::path& path, const ImageGeometry& geometry,
                 const ImageHeader& header, std::vector<double> frequencies_hz,
                 std::span<const Product> products, bool with_beams);
  ~FitsCubeWriter();

  /// Returns whether that was the last plane.
  bool write(std::size_t channel, std::size_t product, const HostImage& image,
             const std::optional<Beam>& beam);

 private:
  void write_beams();

  std::unique_ptr<FitsWriter> file_;
  std::vector<double> frequencies_hz_;
  std::vector<std::optional<Beam>> beams_;  ///< For each plane.
  std::size_t written_ = 0;
  bool double_precision_;
  bool with_beams_;
};

}  // namespace uvsplat
