#include "engine/clean/mask_planes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/formats/fits/planes_in_band.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/spectral/channel_grid.hpp"
#include "engine/spectral/channel_runs.hpp"

namespace uvsplat {

MaskPlanes::MaskPlanes(const std::filesystem::path& path) : reader_(path) {
  try {
    listed_ = reader_.list();
  } catch (const InputError&) {
    // Programs write masks whose further axes have no names. Their planes then go by number.
    for (std::int64_t index = 0; index < reader_.plane_count(); ++index)
      listed_.planes.push_back({index});
  }
  planes_ = listed_.planes;
  for (const FitsPlane& plane : planes_) add_to(any_, plane);
  if (std::ranges::count(any_.pixels, 1.0F) == 0)
    reject_input(path, "the mask is empty; set the pixels that may be cleaned to 1");
}

void MaskPlanes::add_to(HostImage& mask, const FitsPlane& plane) const {
  const std::scoped_lock lock(reading_);
  const HostImage stored = reader_.read_as_stored(plane);
  if (mask.pixels.empty()) mask = HostImage(stored.geometry);
  for (std::size_t i = 0; i < mask.pixels.size(); ++i)
    mask.pixels[i] = std::abs(stored.pixels[i]) > 0 ? 1 : mask.pixels[i];
}

void MaskPlanes::match(const Observation& observation, std::span<const ChannelEdges> bands,
                       bool by_number) {
  const Product first = planes_.front().product;
  const auto channels = std::ranges::count(planes_, first, &FitsPlane::product);
  if (channels == 1) return;
  planes_ = planes_in_frame_of(listed_, observation);
  const bool has_frequencies = planes_.front().frequency_hz.has_value();
  const auto is_covered = [&](ChannelEdges band) {
    return !planes_in_band(planes_, first, band).empty();
  };
  const bool counts_agree = channels == std::ssize(bands);
  by_frequency_ =
      has_frequencies && !(by_number && counts_agree) && std::ranges::any_of(bands, is_covered);
  if (by_frequency_ || counts_agree) return;
  std::vector<ChannelEdges> own(planes_.size());
  std::ranges::transform(planes_, own.begin(), &FitsPlane::band);
  const SpectralAxis axis{{}, observation.spectral_frame};
  reject_input(grid().path,
               has_frequencies
                   ? fmt::format("the mask covers {}, but the image {}; make it anew",
                                 axis.describe(merged(own)),
                                 axis.describe({hull(bands.front(), bands.back())}))
                   : fmt::format("the mask has {} planes and no frequencies, but the image has {}; "
                                 "give it one plane, or one for each channel",
                                 channels, bands.size()));
}

std::vector<const FitsPlane*> MaskPlanes::planes_for(const MaskedPlane& wanted) const {
  const bool has_product = std::ranges::count(planes_, wanted.product, &FitsPlane::product) > 0;
  const Product product = has_product ? wanted.product : planes_.front().product;
  std::vector<const FitsPlane*> found;
  if (by_frequency_) {
    for (const PlaneShare& part : planes_in_band(planes_, product, wanted.band))
      found.push_back(part.plane);
    return found;
  }
  for (const FitsPlane& plane : planes_) {
    if (plane.product == product) found.push_back(&plane);
  }
  return {found.at(found.size() == 1 ? 0 : wanted.channel)};
}

HostImage MaskPlanes::pixels(std::span<const MaskedPlane> wanted) const {
  if (wanted.empty() || !is_cube()) return any_;
  std::set<const FitsPlane*> planes;
  for (const MaskedPlane& one : wanted)
    std::ranges::copy(planes_for(one), std::inserter(planes, planes.end()));
  HostImage mask(grid().geometry);
  for (const FitsPlane* plane : planes) add_to(mask, *plane);
  return mask;
}

}  // namespace uvsplat
