#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/core/host_image.hpp"

namespace uvsplat {

namespace gpu {
class Buffer;
class Device;
}  // namespace gpu

/// Rows of floats in a device's memory, `pitch` apart.
struct DeviceRows {
  const gpu::Buffer* buffer = nullptr;
  int pitch = 0;
};

/// A plane of floats wherever its back end computes. Pixels off the sky are zero.
class Image {
 public:
  explicit Image(const ImageGeometry& geometry) : geometry_(geometry) {}
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  virtual ~Image() = default;

  const ImageGeometry& geometry() const { return geometry_; }
  // Its pixels where they lie. One of the two is null.
  virtual HostImage* host_pixels() { return nullptr; }
  virtual DeviceRows device_rows() const { return {}; }

 private:
  ImageGeometry geometry_;
};

/// Of the finite pixels that are on the sky and in the mask. All zero if there are none.
struct ImageStatistics {
  float peak = 0;  ///< The value of largest magnitude; among equals, the first in row order.
  int peak_x = 0;
  int peak_y = 0;
  float maximum = 0;
  double sum = 0;
  double rms = 0;  ///< About zero, not about the mean.
  std::size_t pixels = 0;
  std::size_t non_finite_pixels = 0;  ///< Left out of all the above.
};

inline constexpr int noise_samples = 512 * 512;

/// What becomes of a target pixel t, given a source pixel s that has been multiplied by a factor.
enum class PixelOperation {
  assign,    ///< s
  add,       ///< t + s
  hypot,     ///< √(t² + s²), with the sign of t
  multiply,  ///< t s
  positive,  ///< max(s, 0)
};

struct PixelValue {
  int x = 0;
  int y = 0;
  float value = 0;
};

/// One value for each block of `side` × `side` pixels of an image. The last blocks may be cut off.
struct BlockImage {
  BlockImage(const ImageGeometry& geometry, int block_side)
      : side(block_side),
        columns((geometry.width + side - 1) / side),
        rows((geometry.height + side - 1) / side),
        values(static_cast<std::size_t>(columns) * rows) {}

  float& at(int column, int row) { return values[row * columns + column]; }
  float at(int column, int row) const { return values[row * columns + column]; }

  int side;
  int columns;
  int rows;
  std::vector<float> values;
};

/// Allocates, transfers and reduces images. It must outlive all that it makes.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string device_name() const = 0;
  virtual double memory_bytes() const = 0;
  /// The Vulkan device that holds its images; null where they lie on the host.
  virtual gpu::Device* gpu_device() { return nullptr; }
  /// Whether its device is a driver that runs on the host's cores.
  virtual bool is_software() const { return false; }
  /// The device's time on the work that has been waited for; 0 where it keeps no timestamps.
  virtual double device_seconds() { return 0; }

  /// An image of zeros.
  virtual std::unique_ptr<Image> make_image(const ImageGeometry& geometry) = 0;
  virtual void upload(const HostImage& source, Image& target) = 0;
  virtual HostImage download(const Image& image) = 0;
  /// The image's pixels: its own where they lie on the host, and otherwise downloaded to `copy`.
  virtual const HostImage& view(const Image& image, HostImage& copy) {
    return copy = download(image);
  }
  virtual void copy(const Image& source, Image& target) = 0;

  virtual void clear(Image& image) = 0;
  virtual float pixel(const Image& image, int x, int y) = 0;
  /// The two images have one geometry, and may be the same.
  virtual void apply(PixelOperation operation, Image& target, const Image& source,
                     double factor = 1) = 0;
  /// Zeroes all but every `step`th pixel of every `step`th row, so that (x, y) is kept.
  virtual void thin(Image& image, int step, int x, int y) = 0;
  /// The points must be on the sky, and may repeat.
  virtual void add_points(Image& image, std::span<const PixelValue> points) = 0;
  /// Of the finite pixels on the sky; 0 for a block that has none. At most 256 blocks fit a row.
  virtual BlockImage mean_squares(const Image& image, int side) = 0;
  /// Fills the image bilinearly between the blocks' centres.
  virtual void interpolate(const BlockImage& blocks, Image& target) = 0;

  // A mask has the image's geometry, and admits the pixels where it is not zero. Results repeat bit
  // for bit on one device.

  virtual ImageStatistics statistics(const Image& image, const Image* mask = nullptr) = 0;
  /// 1.4826 × the median absolute deviation from the median: the σ of noise, whatever sources there
  /// are. Exact up to 512² pixels; beyond that it comes from an even sample, good to about 0.3 %.
  virtual double robust_noise(const Image& image, const Image* mask = nullptr) = 0;
  /// Makes `marks` a mask of the admitted pixels whose magnitude is above the threshold.
  virtual void mark_above(const Image& image, double threshold, const Image* mask,
                          Image& marks) = 0;
};

}  // namespace uvsplat
