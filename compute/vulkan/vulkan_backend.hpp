#pragma once

#include "engine/gpu/commands.hpp"
#include "engine/gpu/device.hpp"
#include "engine/ops/backend.hpp"

namespace uvsplat {

class VulkanBackend final : public Backend {
 public:
  explicit VulkanBackend(const gpu::DeviceOptions& options) : device_(options) {}

  gpu::Device& device() { return device_; }

  std::string device_name() const override { return device_.info().name; }
  double memory_bytes() const override { return static_cast<double>(device_.info().memory_bytes); }
  gpu::Device* gpu_device() override { return &device_; }
  bool is_software() const override { return device_.info().software; }
  double device_seconds() override { return device_.commands().device_seconds(); }
  std::unique_ptr<Image> make_image(const ImageGeometry& geometry) override;
  void upload(const HostImage& source, Image& target) override;
  HostImage download(const Image& image) override;
  void copy(const Image& source, Image& target) override;
  void clear(Image& image) override;
  float pixel(const Image& image, int x, int y) override;
  void apply(PixelOperation operation, Image& target, const Image& source,
             double factor = 1) override;
  void thin(Image& image, int step, int x, int y) override;
  void add_points(Image& image, std::span<const PixelValue> points) override;
  BlockImage mean_squares(const Image& image, int side) override;
  void interpolate(const BlockImage& blocks, Image& target) override;
  ImageStatistics statistics(const Image& image, const Image* mask = nullptr) override;
  double robust_noise(const Image& image, const Image* mask = nullptr) override;
  void mark_above(const Image& image, double threshold, const Image* mask, Image& marks) override;

 private:
  gpu::Device device_;
};

}  // namespace uvsplat
