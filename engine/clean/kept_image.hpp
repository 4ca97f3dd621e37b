#pragma once

#include <memory>
#include <vector>

#include "engine/ops/backend.hpp"

namespace uvsplat {

/// A copy of a model, to go back to. On the host it holds only the part of each row that has flux,
/// as most of a model is zeros. The image must outlive it.
class KeptImage {
 public:
  KeptImage(Backend& backend, Image& image) : backend_(backend), image_(image) {}

  void keep();
  void put_back() const;

 private:
  struct Row {
    int first_x = 0;
    std::vector<float> values;
  };

  Backend& backend_;
  Image& image_;
  std::unique_ptr<Image> on_device_;
  std::vector<Row> rows_;
};

}  // namespace uvsplat
