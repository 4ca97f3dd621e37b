#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/clean/psf_grid.hpp"
#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// Shows one cell of some planes at a time as a small set of planes. The whole ones stay on the
/// host meanwhile. All that it is given must outlive it.
class CellWindow {
 public:
  /// `psfs` is laid out as [channel][cell].
  CellWindow(Backend& backend, std::span<const CleanPlane> planes,
             const MinorCycleSettings& settings, const PsfGrid& grid,
             std::span<const std::span<const HostImage>> psfs);

  /// Its models are zero.
  void show(std::size_t cell);
  std::span<const CleanPlane> planes() const { return planes_; }
  /// With the masks and weights of the window, which admit only the cell.
  const MinorCycleSettings& settings() const { return settings_; }
  /// Takes what was cleaned there into the whole planes, and moves the components' places to them.
  void take_back(std::span<ScaleComponent> components);
  /// After the last cell: hands the whole planes back to a device.
  void finish();

 private:
  /// A whole image where it lies on the host, or else a copy made when first needed.
  struct Whole {
    Image* image;
    HostImage copy;
  };

  HostImage& pixels_of(Whole& whole);
  Image& make_image();
  void cut(const HostImage& whole, Image& target);
  void show_mask();

  Backend& backend_;
  const MinorCycleSettings& given_;
  std::span<const std::span<const HostImage>> all_psfs_;
  ImageGeometry geometry_;
  std::vector<PsfCell> cells_;
  PsfCell cell_;
  HostImage piece_;

  std::vector<Whole> residuals_;
  std::vector<Whole> models_;
  HostImage mask_copy_;
  HostImage weight_copy_;
  const HostImage* whole_mask_ = nullptr;
  const HostImage* whole_weight_ = nullptr;

  std::vector<std::unique_ptr<Image>> images_;
  std::vector<Image*> psfs_;
  std::vector<CleanPlane> planes_;
  Image* mask_ = nullptr;
  Image* weight_ = nullptr;
  std::vector<ScaleComponent> only_at_;
  MinorCycleSettings settings_;
};

}  // namespace uvsplat
