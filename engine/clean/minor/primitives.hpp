#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/ops/deconvolver.hpp"
#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat::minor {

/// The most pixels in a list.
inline constexpr int max_listed = 16384;
/// The most that the PSFs of a list may take together: one binding on any device.
inline constexpr std::size_t max_patch_bytes = std::size_t{1} << 27;
/// A peak this many times the lowest so far means divergence.
inline constexpr float divergent_growth = 2;

struct Place {
  int x = 0;
  int y = 0;
};

/// The brightest pixels of an image, in row order.
struct BrightPlaces {
  std::vector<Place> places;
  float level = 0;  ///< No pixel that was left out is above this.
};

/// A filter that depends only on the distance from the origin of the uv plane.
struct RadialFilter {
  double steps_per_cycle = 0;  ///< Table entries for one cycle a pixel.
  /// To interpolate linearly. The last holds for all beyond it.
  std::vector<float> table{1, 1};
};

/// target = conj(first · second · filter), weighted so that a GridTransform makes of the half plane
/// u ≥ 0 the image whose spectrum is that product.
struct SpectrumProduct {
  CellBox cells;  ///< v runs from −n up to n.
  int grid_width = 0;
  int grid_height = 0;
  int target = 0;
  int first = 0;
  int second = -1;  ///< Negative for none.
};

/// CLEAN on a list of pixels. A member is a channel or a Taylor term, and planes are numbered
/// member · products + product.
struct ListProblem {
  std::vector<Place> places;
  std::vector<float> weights;  ///< For each place, the factor on its peak.
  std::vector<float> values;   ///< The residuals, as [plane][place].
  int members = 1;
  int products = 1;
  /// A peak is the length of this matrix (rows × members) times every searched product's residuals,
  /// with the sign of the first element.
  std::vector<float> to_peak;
  bool diagonal = false;    ///< Whether that matrix is, so that its zeros can be passed over.
  std::vector<int> linked;  ///< As in Joining.
  /// This one (members × members) turns a product's residuals into a component's fluxes.
  std::vector<float> to_flux;
  /// Of one geometry, and zero beyond it. With Taylor terms, term j shows in term i through PSF
  /// i + j. Otherwise each member has its own.
  std::vector<const Image*> psfs;
  bool taylor = false;
  float floor = 0;  ///< After the first component, a peak must be above this.
  int max_components = 0;
  Negatives negatives = Negatives::allow;

  int planes() const { return members * products; }
  std::vector<int> searched_products() const {
    return Joining{.products = products, .linked = linked}.searched_products();
  }
  int peak_rows() const { return static_cast<int>(to_peak.size()) / members; }
};

struct ListResult {
  int components = 0;
  bool diverged = false;
  std::vector<float> fluxes;  ///< The sum of what was taken, as [plane][place].
};

/// What the general minor cycle asks of a back end, beyond the Backend itself.
class Primitives {
 public:
  virtual ~Primitives() = default;

  virtual bool is_transform_length(int length) const = 0;
  virtual std::unique_ptr<GridTransform> make_transform(const ImagingPlan& plan) = 0;
  virtual void multiply(Grid& grid, const SpectrumProduct& product, const RadialFilter& filter) = 0;

  /// The admitted pixels above `floor`, or the brightest `capacity` or so. It is never empty.
  virtual BrightPlaces brightest(const Image& image, const Image* mask,
                                 const ImageStatistics& statistics, float floor, int capacity) = 0;
  virtual std::vector<float> values_at(const Image& image, std::span<const Place> places) = 0;
  /// Adds to the target a copy of `source` centred on each place, times that place's factor. The
  /// places are in row order, and the two images may differ in size.
  virtual void add_copies(const Image& source, std::span<const Place> places,
                          std::span<const float> factors, Image& target) = 0;
  virtual ListResult clean_list(const ListProblem& problem, const RunContext& context) = 0;
};

}  // namespace uvsplat::minor
