#pragma once

#include "jobs/image/memory_plan.hpp"
#include "jobs/predict/model_planes.hpp"

namespace uvsplat {

/// How a prediction shares memory between its grids and images, and its blocks of samples.
class PredictMemory {
 public:
  /// The budget counts only if --memory is given.
  PredictMemory(const MemoryBudget& budget, bool is_given) : budget_(budget), is_given_(is_given) {}

  /// Before any pixel is read.
  void check_room_for(const ModelPlanes& model) const;
  double usable_bytes(Backend& backend) const;
  /// What --memory leaves beside so many bytes of grids and images. Throws if it is too little.
  double room_beside(double fixed_bytes, Backend& backend, const ImageGeometry& geometry) const;
  double block_bytes(double fixed_bytes, Backend& backend, const ImageGeometry& geometry) const;

 private:
  MemoryBudget budget_;
  bool is_given_;
};

}  // namespace uvsplat
