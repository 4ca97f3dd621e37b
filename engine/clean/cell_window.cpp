#include "engine/clean/cell_window.hpp"

#include <algorithm>

namespace uvsplat {
namespace {

/// A window is not centred on the phase centre, so its pixels are made too small to have a horizon.
ImageGeometry without_horizon(ImageGeometry window) {
  window.scale_rad = std::min(window.scale_rad, 1.0 / max_image_side);
  return window;
}

}  // namespace

CellWindow::CellWindow(Backend& backend, std::span<const CleanPlane> planes,
                       const MinorCycleSettings& settings, const PsfGrid& grid,
                       std::span<const std::span<const HostImage>> psfs)
    : backend_(backend),
      given_(settings),
      all_psfs_(psfs),
      geometry_(planes.front().residual.geometry()),
      cells_(cells_of(grid, geometry_)),
      piece_(without_horizon(window_of(grid, geometry_))),
      settings_(settings) {
  for (const CleanPlane& plane : planes) {
    if (planes_.size() % settings.joining.products == 0) psfs_.push_back(&make_image());
    planes_.push_back({*psfs_.back(), make_image(), make_image()});
    residuals_.push_back({&plane.residual});
    models_.push_back({&plane.model});
  }
  settings_.mask = mask_ = &make_image();
  if (settings.mask) whole_mask_ = &backend.view(*settings.mask, mask_copy_);
  if (settings.search_weight) {
    settings_.search_weight = weight_ = &make_image();
    whole_weight_ = &backend.view(*settings.search_weight, weight_copy_);
  }
  if (settings.only_at) settings_.only_at = &only_at_;
  settings_.keeps_residuals = true;
}

Image& CellWindow::make_image() {
  return *images_.emplace_back(backend_.make_image(piece_.geometry));
}

HostImage& CellWindow::pixels_of(Whole& whole) {
  if (HostImage* own = whole.image->host_pixels()) return *own;
  if (whole.copy.pixels.empty()) whole.copy = backend_.download(*whole.image);
  return whole.copy;
}

void CellWindow::cut(const HostImage& whole, Image& target) {
  for (int y = 0; y < piece_.geometry.height; ++y) {
    for (int x = 0; x < piece_.geometry.width; ++x)
      piece_.at(x, y) = whole.at(cell_.window_x + x, cell_.window_y + y);
  }
  backend_.upload(piece_, target);
}

void CellWindow::show_mask() {
  std::ranges::fill(piece_.pixels, 0.0F);
  for (int y = cell_.y.begin; y < cell_.y.end; ++y) {
    for (int x = cell_.x.begin; x < cell_.x.end; ++x) {
      if (geometry_.on_sky(x, y) && (!whole_mask_ || whole_mask_->at(x, y) != 0))
        piece_.at(x - cell_.window_x, y - cell_.window_y) = 1;
    }
  }
  backend_.upload(piece_, *mask_);
}

void CellWindow::show(std::size_t cell) {
  cell_ = cells_[cell];
  for (std::size_t channel = 0; channel < psfs_.size(); ++channel) {
    piece_.pixels = all_psfs_[channel][cell].pixels;
    backend_.upload(piece_, *psfs_[channel]);
  }
  for (std::size_t i = 0; i < planes_.size(); ++i) {
    cut(pixels_of(residuals_[i]), planes_[i].residual);
    backend_.clear(planes_[i].model);
  }
  show_mask();
  if (whole_weight_) cut(*whole_weight_, *weight_);
  only_at_.clear();
  if (!given_.only_at) return;
  for (const ScaleComponent& place : *given_.only_at) {
    if (cell_.holds(place.x, place.y))
      only_at_.push_back({place.x - cell_.window_x, place.y - cell_.window_y, place.scale});
  }
}

void CellWindow::take_back(std::span<ScaleComponent> components) {
  for (std::size_t i = 0; i < planes_.size(); ++i) {
    HostImage residual_copy;
    HostImage model_copy;
    const HostImage& residual = backend_.view(planes_[i].residual, residual_copy);
    const HostImage& model = backend_.view(planes_[i].model, model_copy);
    HostImage& whole_residual = pixels_of(residuals_[i]);
    HostImage& whole_model = pixels_of(models_[i]);
    for (int row = 0; row < piece_.geometry.height; ++row) {
      for (int column = 0; column < piece_.geometry.width; ++column) {
        const int x = cell_.window_x + column;
        const int y = cell_.window_y + row;
        if (!geometry_.on_sky(x, y)) continue;
        whole_residual.at(x, y) = residual.at(column, row);
        whole_model.at(x, y) += model.at(column, row);
      }
    }
  }
  for (ScaleComponent& component : components) {
    component.x += cell_.window_x;
    component.y += cell_.window_y;
  }
}

void CellWindow::finish() {
  for (const std::vector<Whole>* kind : {&residuals_, &models_}) {
    for (const Whole& whole : *kind) {
      if (!whole.copy.pixels.empty()) backend_.upload(whole.copy, *whole.image);
    }
  }
}

}  // namespace uvsplat
