#pragma once

#include <span>

#include "engine/clean/cotton_schwab.hpp"
#include "engine/formats/text/source_list.hpp"
#include "jobs/image/planes/slice_imager.hpp"

namespace uvsplat {

/// Planes that are cleaned together.
struct CleanGroup {
  std::vector<SliceImager*> slices;  ///< None is wholly blank.
  IndexRange products;
  CleanSet set;
  /// Of the image in which peaks are sought.
  std::optional<double> thermal_noise_jy;
  double beam_pixels = 0;  ///< The finest fringe.
};

/// Leaves out blank planes. The slices have their first images, and must outlive the groups. Joined
/// channels must be those of one interval.
std::vector<CleanGroup> group_for_cleaning(std::span<const std::unique_ptr<SliceImager>> slices,
                                           const PlaneOptions& options);

/// Such as "interval 0, channel 3, Q"; empty where the run has one group.
std::string describe(const CleanGroup& group, const ImagingOptions& options);

/// The first product of the group's components, about the frequency of its whole-band image.
SourceList list_sources(const CleanGroup& group, std::span<const ScaleComponent> components,
                        const PlaneLayout& layout, const ImagingOptions& options);

/// A component for each pixel that holds flux in any of the group's models, times `factor`.
std::vector<ScaleComponent> model_pixels(const CleanGroup& group, float factor);

}  // namespace uvsplat
