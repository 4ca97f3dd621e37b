#pragma once

#include <span>

#include "engine/clean/cross_validation.hpp"
#include "engine/formats/text/source_list.hpp"
#include "jobs/image/planes/slice_imager.hpp"

namespace uvsplat {

/// Planes that are cleaned together.
struct CleanGroup {
  std::vector<SliceImager*> slices;  ///< None is wholly blank.
  IndexRange products;
  CleanSet set;
  std::shared_ptr<HeldOutSamples> held_out;
  double beam_pixels = 0;  ///< The finest fringe.
  PlaneOptions options;
};

/// Leaves out blank planes. The slices have their first images, and must outlive the groups. Joined
/// channels must be those of one interval.
std::vector<CleanGroup> group_for_cleaning(std::span<const std::unique_ptr<SliceImager>> slices,
                                           const PlaneOptions& options);

/// The deconvolver of this name, with the group's averaged channels and local PSFs.
std::unique_ptr<Deconvolver> make_deconvolver(const CleanGroup& group, const std::string& name);

/// Such as "interval 0, channel 3, Q"; empty where the run has one group.
std::string describe(const CleanGroup& group, const ImagingOptions& options);

/// The first product of the group's components, about the frequency of its whole-band image.
SourceList list_sources(const CleanGroup& group, std::span<const ScaleComponent> components,
                        const PlaneLayout& layout, const ImagingOptions& options);

}  // namespace uvsplat
