#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "engine/formats/fits/fits_planes.hpp"

namespace uvsplat {

/// A plane that is cleaned.
struct MaskedPlane {
  int channel = 0;
  ChannelEdges band;
  Product product = Product::i;
};

/// The planes of a FITS mask, which are read when they are needed. Any thread may read them.
class MaskPlanes {
 public:
  /// Throws InputError, also when no pixel is set.
  explicit MaskPlanes(const std::filesystem::path& path);

  const FitsGrid& grid() const { return reader_.grid(); }
  bool is_cube() const { return reader_.plane_count() > 1; }
  /// Matches the planes to a run's channels by frequency. They go by number where that is asked
  /// for, or where the mask has no frequencies of these data. Throws InputError if it cannot.
  void match(const Observation& observation, std::span<const ChannelEdges> bands, bool by_number);

  /// Ones where any plane for one of these is set; without any, where any plane at all is.
  HostImage pixels(std::span<const MaskedPlane> wanted = {}) const;

 private:
  void add_to(HostImage& mask, const FitsPlane& plane) const;
  std::vector<const FitsPlane*> planes_for(const MaskedPlane& wanted) const;

  FitsPlaneReader reader_;
  mutable std::mutex reading_;
  FitsPlanes listed_;
  std::vector<FitsPlane> planes_;  ///< In the run's frame.
  bool by_frequency_ = false;
  HostImage any_;
};

}  // namespace uvsplat
