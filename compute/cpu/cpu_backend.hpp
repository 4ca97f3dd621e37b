#pragma once

#include "engine/ops/backend.hpp"

namespace uvsplat {

class CpuImage final : public Image {
 public:
  explicit CpuImage(const ImageGeometry& geometry);
  HostImage* host_pixels() override { return &host; }

  HostImage host;
};

inline HostImage& on_host(Image& image) {
  return dynamic_cast<CpuImage&>(image).host;
}

inline const HostImage& on_host(const Image& image) {
  return dynamic_cast<const CpuImage&>(image).host;
}

ImageStatistics host_statistics(const HostImage& image, const Image* mask = nullptr);

/// Computes on the host's cores, with no driver. No result depends on the number of threads.
class CpuBackend : public Backend {
 public:
  std::string device_name() const override;
  double memory_bytes() const override;
  std::unique_ptr<Image> make_image(const ImageGeometry& geometry) override;
  void upload(const HostImage& source, Image& target) override;
  HostImage download(const Image& image) override;
  const HostImage& view(const Image& image, HostImage& /*copy*/) override { return on_host(image); }
  void copy(const Image& source, Image& target) override { upload(on_host(source), target); }
  void clear(Image& image) override;
  float pixel(const Image& image, int x, int y) override { return on_host(image).at(x, y); }
  void apply(PixelOperation operation, Image& target, const Image& source,
             double factor = 1) override;
  void thin(Image& image, int step, int x, int y) override;
  void add_points(Image& image, std::span<const PixelValue> points) override;
  BlockImage mean_squares(const Image& image, int side) override;
  void interpolate(const BlockImage& blocks, Image& target) override;
  ImageStatistics statistics(const Image& image, const Image* mask = nullptr) override;
  double robust_noise(const Image& image, const Image* mask = nullptr) override;
  void mark_above(const Image& image, double threshold, const Image* mask, Image& marks) override;
};

}  // namespace uvsplat
