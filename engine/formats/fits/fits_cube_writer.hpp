#pragma once

#include <memory>
#include <span>

#include "engine/formats/fits/fits_image.hpp"
#include "engine/formats/fits/fits_spectral_axis.hpp"

namespace uvsplat {

/// Whether these products lie at even steps along a STOKES axis.
bool fits_one_axis(std::span<const Product> products);

/// Writes a cube a plane at a time, in any order. It appears once the last plane is in, and only
/// then gets its frequency axis: a linear one if that fits the planes, and otherwise a table.
class FitsCubeWriter {
 public:
  /// It takes from the header what all planes share, which includes the beam unless it is
  /// `with_beams`, in a table.
  FitsCubeWriter(const std::filesystem::path& path, const ImageGeometry& geometry,
                 ImageHeader header, std::size_t channels, std::span<const Product> products,
                 bool with_beams);
  ~FitsCubeWriter();

  /// The header gives the plane's frequency, band, weight and beam. Returns whether that was the
  /// last plane.
  bool write(std::size_t channel, std::size_t product, const HostImage& image,
             const ImageHeader& header);

 private:
  struct Plane {
    SpectralPlane spectral;
    std::optional<Beam> beam;
  };

  std::vector<SpectralPlane> channels() const;
  void write_beams();

  std::unique_ptr<FitsWriter> file_;
  std::size_t channels_;
  std::vector<Plane> planes_;
  std::size_t written_ = 0;
  bool double_precision_;
  bool with_beams_;
  VelocityScale line_;
};

}  // namespace uvsplat
