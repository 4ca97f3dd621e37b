#pragma once

#include <memory>
#include <span>

#include "engine/clean/clean_set.hpp"

namespace uvsplat {

/// Makes images from a share of a set's samples, each divided by the weight of those alone.
class HeldOutSamples {
 public:
  virtual ~HeldOutSamples() = default;

  /// Sets the samples apart, and makes one PSF for each channel, or the Taylor terms' moments.
  /// Returns their share of each plane's weight.
  virtual std::vector<double> begin(std::span<Image* const> psfs, const RunContext& context) = 0;
  /// For each plane, of the present models.
  virtual void make_residuals(std::span<Image* const> residuals, const RunContext& context) = 0;
  virtual void end() = 0;
};

/// What a change to the models did for samples that had no say in it.
struct Confirmation {
  double share = 0;  ///< The fall of their mean χ², over that of the others.
  double sigma = 0;  ///< That fall, in units of what chance would give.
};

/// Lets CLEAN work without the held-out samples, and judges the result by them. Images are linear
/// in the samples, so those of the rest are differences, and need no operator of their own.
/// All that it is given must outlive it.
class CrossValidation {
 public:
  /// The residuals must be those of the models.
  CrossValidation(Backend& backend, const CleanSet& set, HeldOutSamples& held_out,
                  const RunContext& context);
  CrossValidation(const CrossValidation&) = delete;
  CrossValidation& operator=(const CrossValidation&) = delete;
  ~CrossValidation() { held_out_.end(); }

  /// False if the samples are too few to part.
  bool is_possible() const;
  /// Turns the residuals into those of the rest, and returns the set to clean.
  CleanSet begin_trial();
  /// Turns them back. Then call keep() or undo().
  Confirmation end_trial();
  void keep();
  void undo();

 private:
  using Images = std::vector<std::unique_ptr<Image>>;

  Images make_images(std::size_t count) const;
  /// Makes `image` the mean of the rest, from those of all and of the held-out samples.
  void leave_out(Image& image, const Image& held_out, double share) const;
  double inner_product(const Image& a, const Image& b);

  Backend& backend_;
  const CleanSet& set_;
  HeldOutSamples& held_out_;
  std::vector<double> shares_;
  Images psfs_;  ///< Of the rest.
  Images held_residuals_;
  Images old_held_residuals_;
  Images old_residuals_;
  Images old_models_;
  Images work_;
};

}  // namespace uvsplat
