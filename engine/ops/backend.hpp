#pragma once

#include <memory>
#include <string>

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// A plane of floats wherever its back end computes. Pixels off the sky are zero.
class Image {
 public:
  explicit Image(const ImageGeometry& geometry) : geometry_(geometry) {}
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  virtual ~Image() = default;

  const ImageGeometry& geometry() const { return geometry_; }

 private:
  ImageGeometry geometry_;
};

/// Allocates, transfers and reduces images. It must outlive all that it makes.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string device_name() const = 0;
  /// An image of zeros.
  virtual std::unique_ptr<Image> make_image(const ImageGeometry& geometry) = 0;
  virtual void upload(const HostImage& source, Image& target) = 0;
  virtual HostImage download(const Image& image) = 0;
  virtual void copy(const Image& source, Image& target) = 0;
};

}  // namespace uvsplat
