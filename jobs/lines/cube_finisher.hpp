#pragma once

#include <optional>
#include <vector>

#include "engine/formats/fits/single_dish.hpp"
#include "engine/spectral/moment_maps.hpp"
#include "jobs/lines/held_planes.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

/// Makes what needs every channel to be restored first: the common beam and the moments. It also
/// adds a single dish. Its arguments must outlive it.
class CubeFinisher {
 public:
  /// Throws InputError for a single dish that does not suit these planes.
  CubeFinisher(const ImagingOptions& options, const PlaneLayout& layout,
               const ImageGeometry& geometry, const RunContext& context);

  /// Takes note of a finished image. Returns whether to pass it on, or else it comes later.
  bool passes(const PlaneLabel& label, const HostImage& pixels);
  /// Once it has seen them all.
  void finish(const PlaneSink& sink, const RunContext& context) const;

 private:
  struct Finished {
    std::vector<std::pair<PlaneLabel, HostImage>> images;
    std::optional<MomentPlane> for_moments;
  };
  using Labels = std::vector<const PlaneLabel*>;

  /// Whether the images of a plane change, and are not only looked at.
  bool remakes(PlaneId id) const;
  std::optional<Beam> choose_beam(const Labels& planes, const RunContext& context) const;
  HostImage restored_with(const PlaneLabel& label, const Beam& beam, HostImage* residual) const;
  Finished finish_plane(const PlaneLabel& label, const std::optional<Beam>& common) const;
  void feather(const PlaneLabel& label, const Beam& beam, HostImage& image) const;
  HostImage true_sky(PlaneId id, const HostImage& image) const;
  MomentPlane moment_plane(const PlaneLabel& label, const Beam& beam, HostImage image) const;
  void finish_interval(const Labels& planes, const PlaneSink& sink,
                       const RunContext& context) const;

  const ImagingOptions& options_;
  const PlaneLayout& layout_;
  ImageRole held_role_;  ///< What is left of the data: the residual, or without CLEAN all of them.
  HeldPlanes held_;
  std::optional<SingleDish> single_dish_;
};

}  // namespace uvsplat
