#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/core/geometry.hpp"
#include "engine/samples/cuts.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

class Team;

enum class WeightScheme { natural, uniform, briggs };

/// What WSClean does to the cells of its density grid, where uvsplat would treat each sample alone.
struct CellRules {
  /// No cell's factor may pass this multiple of the mean of those in use around it; below 1 for no
  /// limit.
  double rank_level = 3;
  int rank_window = 16;
  UvRange uv_range;  ///< Like the taper, it goes by a corner of each cell.

  bool operator==(const CellRules&) const = default;
};

/// Weights rise as a half cosine from the ends of a uv range, over so many wavelengths.
struct TukeyTaper {
  double inner = 0;
  double outer = 0;
  UvRange ends;  ///< ImagingOptions::imaging_weights() fills them in.

  bool any() const { return inner > 0 || outer > 0; }
  bool operator==(const TukeyTaper&) const = default;
};

struct Weighting {
  WeightScheme scheme = WeightScheme::briggs;
  double robustness = 0.5;
  double taper_rad = 0;  ///< The full width at half maximum of a Gaussian on the sky; 0 for none.
  std::optional<CellRules> cell_rules;
  TukeyTaper tukey;
  double padding = 1.2;  ///< The density grid is that of an image so much larger.

  bool operator==(const Weighting&) const = default;
};

/// As --weight takes it, such as "briggs 0.5".
std::string describe_scheme(const Weighting& weighting);

/// Turns the data's weights into imaging weights. Every kept sample must fit the image's grid.
void apply_weighting(const Weighting& weighting, const ImageGeometry& geometry, SampleSet& samples);

/// Takes a set for each product.
using SetVisitor = std::function<void(std::vector<SampleSet>&)>;
/// Visits some samples a part at a time. The flag says whether the visits change them.
using SampleWalk = std::function<void(const SetVisitor&, bool)>;

/// The same for all the parts of a team, by the density of their first product. With uniform
/// weights, another product's sample is dropped where that is zero.
void apply_weighting(const Weighting& weighting, const ImageGeometry& geometry,
                     const SampleWalk& walk, Team& team);

}  // namespace uvsplat
