#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "engine/core/celestial.hpp"
#include "engine/formats/text/facet_file.hpp"
#include "engine/sky/facets/facet_beams.hpp"
#include "engine/sky/facets/facet_gains.hpp"
#include "engine/sky/facets/facet_layout.hpp"
#include "engine/sky/mueller.hpp"

namespace uvsplat {

/// A run's facets: where they lie, and what they see the sky through.
class Facets {
 public:
  /// `observation` is about the image's centre. `beams` may be null. Throws InputError.
  Facets(const FacetOptions& options, std::shared_ptr<const StationBeams> beams,
         const Instrument& instrument, const Observation& observation, const RunContext& context);

  /// Gives out an image's pixels, and warns of those that several facets or none cover.
  void lay_out(const ImageGeometry& geometry, const RunContext& context);
  const FacetLayout& layout() const { return *layout_; }
  /// The selected ones that have any of those pixels.
  const std::vector<std::size_t>& in_image() const { return in_image_; }
  /// By its pixel, or without a layout by the outlines themselves.
  std::optional<std::size_t> facet_at(double l, double m) const;

  const FacetOptions& options() const { return options_; }
  const SkyDirection& centre() const { return centre_; }
  const SkyDirection& direction(std::size_t facet) const { return directions_[facet]; }
  const Sampling& sampling(std::size_t pointing) const { return samplings_.at(pointing); }
  /// These two are null where there are none.
  const FacetGains* gains() const { return gains_.get(); }
  const FacetBeams* beams() const { return beams_.get(); }

  /// Of a station's Jones matrix: 1 for a scalar, 2 if it is diagonal, and otherwise 4.
  int elements() const;
  bool mixes_stokes() const { return elements() > 1 && options_.leakage != FacetLeakage::none; }
  /// Without the terms that are always zero.
  MuellerElement element(Product samples, Product sky) const;

 private:
  void select(const std::vector<FacetOutline>& outlines);

  FacetOptions options_;
  SkyDirection centre_;
  bool circular_feeds_;
  std::vector<Sampling> samplings_;
  std::vector<std::vector<Point>> outlines_;  ///< In l and m.
  std::vector<SkyDirection> directions_;
  std::vector<bool> is_selected_;
  std::unique_ptr<const FacetGains> gains_;
  std::unique_ptr<const FacetBeams> beams_;
  std::unique_ptr<FacetLayout> layout_;
  std::vector<std::size_t> in_image_;
};

}  // namespace uvsplat
