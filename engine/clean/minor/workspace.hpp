#pragma once

#include <memory>
#include <optional>

#include "engine/clean/minor/convolver.hpp"
#include "engine/clean/minor/scales.hpp"

namespace uvsplat::minor {

/// The planes of one minor cycle, as they look at any scale. It holds two images and a Convolver,
/// however many scales and planes there are.
class Workspace {
 public:
  Workspace(Backend& backend, Primitives& primitives, std::span<const CleanPlane> planes,
            const MinorCycleSettings& settings, const RunContext& context);

  /// The signed, weighted peak metric of every pixel, without the bias. The caller may thin it, if
  /// a subtraction or another scale's search comes before it asks again.
  Image& search_image(const Scale& scale);
  /// Every residual convolved with the scale, as [plane][place]. The places are peaks of the
  /// scale's search image.
  std::vector<float> residuals_at(const Scale& scale, std::span<const Place> places);

  struct Patches {
    std::vector<const Image*> psfs;
    std::vector<std::unique_ptr<Image>> owned;
  };
  /// The PSFs convolved twice with the scale, out to `reach` from the centre if there is room.
  Patches patches(const Scale& scale, Place reach);

  /// Moves components from the residuals to the models. Fluxes are laid out as [plane][place].
  void move_to_models(const Scale& scale, std::span<const Place> places,
                      std::span<const float> fluxes);

 private:
  Convolver& convolver();
  Image& scratch();
  void combine(const std::vector<double>& row, int product, Image& target);
  /// Calls visit(PSF's number, residual) for each residual in which this plane's model shows.
  template <class Visitor>
  void for_each_response(int plane, Visitor&& visit);

  Backend& backend_;
  Primitives& primitives_;
  std::span<const CleanPlane> planes_;
  const MinorCycleSettings& settings_;
  const RunContext& context_;
  ImageGeometry geometry_;
  std::vector<const Image*> psfs_;
  std::optional<Convolver> convolver_;
  std::unique_ptr<Image> search_;
  std::unique_ptr<Image> scratch_;
  const Scale* searched_ = nullptr;  ///< Whose image `search_` holds.
  /// Whether the convolver holds the one sum of residuals that every scale searches.
  bool sum_is_loaded_ = false;
};

}  // namespace uvsplat::minor
