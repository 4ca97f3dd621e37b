#pragma once

#include <memory>
#include <vector>

#include "compute/vulkan/fourier/screen_table.hpp"

namespace uvsplat {

/// The w-screens of operators that have one plan and one device, and take turns. Each would
/// otherwise work them out and upload them again after every rest.
class KeptScreens {
 public:
  /// While it lives, the transforms that work on this thread take their tables from `kept`.
  class Use {
   public:
    explicit Use(KeptScreens& kept);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    KeptScreens* outer_;
  };

  /// A new one, unless some are in Use.
  static std::shared_ptr<const ScreenTable> table_for(gpu::Device& device, const ImagingPlan& plan);
  void clear() { tables_.clear(); }

 private:
  std::vector<std::pair<ImagingPlan, std::shared_ptr<const ScreenTable>>> tables_;
};

}  // namespace uvsplat
