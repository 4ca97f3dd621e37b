#pragma once

#include <map>
#include <vector>

#include "jobs/image/memory_plan.hpp"

namespace uvsplat {

/// The models of a session's planes, kept while it images the samples anew.
struct HeldModels {
  struct Plane {
    double frequency_hz = 0;         ///< The reference of any Taylor terms.
    std::vector<PixelValue> pixels;  ///< Those that are not zero.
  };

  ImageGeometry geometry;
  std::map<PlaneId, Plane> planes;

  void add(PlaneId id, double frequency_hz, const HostImage& model);
  /// Each Taylor term of one product, about the slice's reference frequency; none if it has none.
  std::vector<HostImage> terms_for(const SliceImager& slice, std::size_t product) const;
  void load(SliceImager& slice) const;
};

HeldModels hold_models(const SliceImagers& slices);

/// Adds the next term of a series about `earlier_hz` to `terms`, which are about `reference_hz`.
void add_taylor_term(std::vector<HostImage>& terms, int term, HostImage model, double earlier_hz,
                     double reference_hz);

}  // namespace uvsplat
