#pragma once

#include <map>

#include "engine/clean/beam_fit.hpp"
#include "jobs/image/planes/polarised_planes.hpp"
#include "jobs/image/planes/slice_imager.hpp"
#include "jobs/lines/cube_finisher.hpp"

namespace uvsplat {

struct Finishing {
  bool cleans = true;        ///< If not, it is the dirty images that a primary beam corrects.
  double beam_limit = 0;     ///< Of the primary beam; 0 where there is none.
  bool averages = true;      ///< Whether to make the means of the channels.
  bool true_fluxes = false;  ///< Whether the beam divides the models and the residuals too.
  bool dirty_terms = false;  ///< Whether the higher Taylor terms give dirty images too.
  std::vector<Product> polarised_from;  ///< The run's products, if it makes polarised images.
  std::shared_ptr<CubeFinisher> cubes;  ///< Often null.
};

HostImage blank_image(const ImageGeometry& geometry);
/// It is blank where the beam is below the limit.
HostImage divided_by_beam(const HostImage& image, const HostImage& beam, double beam_limit);

/// Turns slices into finished images: it fits beams, restores, and averages each interval's
/// channels, in whatever order they come.
class PlaneFinisher {
 public:
  /// The layout must outlive it.
  PlaneFinisher(const PlaneLayout& layout, const PlaneOptions& options, RestoreOptions restoring,
                PlaneSink sink, Finishing finishing = {});

  /// Before the slice's other images, if it has a PSF.
  void add_psf(const SliceImager& slice, const RunContext& context);
  void add_dirty(const SliceImager& slice, const RunContext& context);
  void add_cleaned(SliceImager& slice, const RunContext& context);
  /// Hands over a plane, which another finisher may have made, and adds it to its mean.
  void adopt(const RunContext& context, const PlaneLabel& label, const HostImage& image);
  /// After the last plane: hands over those that waited for it.
  void finish_cubes(const RunContext& context);

 private:
  struct Mean {
    HostImage image;
    double weight = 0;
    std::map<int, GriddedBand> channels;
  };
  /// An interval, a role and a product.
  using MeanKey = std::tuple<int, ImageRole, std::size_t>;

  PlaneLabel label_of(const SliceImager& slice, std::size_t product, ImageRole role) const;
  std::optional<Beam> beam_of(PlaneId id) const;
  /// `longest_uv` is 0 where it is not known.
  void fit(PlaneId id, const HostImage& psf, double longest_uv, const RunContext& context);
  void hand_over(const PlaneLabel& label, const HostImage& image);
  void pass_on(const PlaneLabel& label, const HostImage& image);
  void finish_mean(const MeanKey& key, const RunContext& context);
  /// The beam, and the image divided by it, where there is one.
  void add_corrected(PlaneLabel label, const SliceImager& slice, const HostImage& image,
                     const RunContext& context);
  /// Hands over a model or a residual, and the same in true flux where that is wanted.
  void add_part(PlaneLabel label, const SliceImager& slice, const HostImage& image,
                const RunContext& context);
  void add_terms(SliceImager& slice, std::size_t product, const RunContext& context);

  const PlaneLayout& layout_;
  int channels_;
  RestoreOptions restoring_;
  PlaneSink sink_;
  Finishing finishing_;
  std::optional<PolarisedPlanes> polarised_;
  std::map<std::pair<int, int>, Beam> beams_;  ///< By interval and channel.
  std::map<MeanKey, Mean> means_;
};

}  // namespace uvsplat
