#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "engine/formats/fits/fits_image.hpp"
#include "engine/sky/beam_options.hpp"
#include "engine/sky/facets/facet_options.hpp"

// How a model in apparent flux records the beams and screens that it was made through.

namespace uvsplat {

/// What samples see the sky through.
struct EffectOptions {
  BeamOptions primary_beam;
  std::filesystem::path aterms;  ///< A file of Jones screens.
  /// An apparent image is the sky times its beam image, or times this where that is less.
  double beam_limit = 0.1;
  FacetOptions facets;  ///< With them, the primary beam is theirs. A header names only their file.

  bool any() const { return !primary_beam.model.empty() || !aterms.empty() || facets.any(); }
  bool operator==(const EffectOptions&) const = default;
};

/// For the header of `image`. Files are named from its folder, so that they can move together.
std::vector<HeaderCard> effect_cards(const EffectOptions& effects,
                                     const std::filesystem::path& image);

/// Nothing if the image has no such cards. Throws InputError.
std::optional<EffectOptions> read_effect_cards(const std::filesystem::path& image);

/// Whether a beam image has the effects and the sum of weights that a model records, if it does.
bool imaged_alike(const std::filesystem::path& model, const std::filesystem::path& beam);

/// Whether a BeamOptions::model is a file's name.
bool names_beam_file(const std::string& model);

}  // namespace uvsplat
