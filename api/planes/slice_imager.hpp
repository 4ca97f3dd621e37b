#pragma once

#include <memory>
#include <vector>

#include "api/methods/method_choice.hpp"
#include "api/planes/slices.hpp"

namespace uvsplat {

class Effects;

/// How every slice of a run is imaged.
struct Imaging {
  const GridderEntry* gridder = nullptr;
  Backend* backend = nullptr;
  ImageGeometry geometry;
  double epsilon = 0;
  KernelRequest kernel;
  int terms = 1;
  MethodOptions method{.w = WMethod::stacking};
  Workload workload;
  std::vector<Product> products;     ///< Needed with effects.
  const Effects* effects = nullptr;  ///< Then the images show the sky times the beam.
};

/// One slice's operators and images. A product without samples is blank, and its images stay zero.
class SliceImager {
 public:
  /// Plans for a weighted slice, and grids nothing. `observation` is the slice's own.
  SliceImager(Slice slice, Observation observation, const Imaging& imaging);

  const Slice& slice() const { return slice_; }
  const Observation& observation() const { return observation_; }
  const Imaging& imaging() const { return imaging_; }
  /// None where every product is blank.
  const std::optional<ImagingPlan>& plan() const { return plan_; }
  /// Only where there is a plan.
  const ChosenMethod& method() const { return method_; }
  std::size_t products() const { return products_.size(); }
  /// The sum of its imaging weights.
  double weight(std::size_t product) const { return products_[product].weight; }
  bool is_blank(std::size_t product) const { return weight(product) == 0; }
  /// The weighted mean, or the middle of a blank slice.
  double frequency_hz() const { return frequency_hz_; }

  /// With Taylor terms: the inverse of the matrix of the PSF moments' peaks, by rows.
  const std::vector<double>& inverse_moments(std::size_t product) const {
    return products_[product].inverse_moments;
  }

  /// Prepares the operators. The residuals become the dirty images.
  void make_first_images(bool with_psfs, const RunContext& context);
  /// For some of the products, makes the residuals those of the models.
  void update_residuals(IndexRange products, const RunContext& context);
  /// The visibilities of any image, at a product's samples.
  std::vector<BulkVector<Complex>> predict(std::size_t product, const Image& image,
                                           const RunContext& context);
  /// Frees working memory while other slices are imaged.
  void rest();
  /// Frees all but the residuals and the models.
  void finish();

  /// 2 · terms − 1 moments. Products share them unless their weights differ.
  const std::vector<std::shared_ptr<Image>>& psfs(std::size_t product) const {
    return products_[product].psfs;
  }
  /// The first product that is not blank, whose PSF is written; else 0.
  std::size_t leading_product() const { return imaged_.empty() ? 0 : imaged_.front(); }
  Image& residual(std::size_t product, int term = 0) const {
    return *products_[product].residuals[term];
  }
  /// With effects, of a product that is not blank: the sensitivity, over its peak.
  const HostImage& beam(std::size_t product) const { return products_[product].beam; }
  /// A mask of where the leading product's beam is above the limit; null without effects.
  const Image* inside_beam() const { return inside_beam_.get(); }
  /// It is made, as zeros, when first asked for.
  Image& model(std::size_t product, int term = 0);

 private:
  struct ProductImages {
    double weight = 0;
    std::vector<double> inverse_moments;
    HostImage beam;
    std::vector<std::shared_ptr<Image>> psfs;
    std::vector<std::shared_ptr<Image>> residuals;
    std::vector<std::shared_ptr<Image>> models;
  };

  std::vector<std::shared_ptr<Image>> make_images(int count) const;
  MeasurementOperator& measurement(std::size_t product);
  void prepare(const MethodPlan& method, const RunContext& context);
  void flatten(const RunContext& context);
  void make_psfs(const RunContext& context);
  void image_all(Visibilities which, const RunContext& context);

  Slice slice_;
  Observation observation_;
  Imaging imaging_;
  double frequency_hz_;
  OperatorRequest request_;
  ChosenMethod method_;
  std::optional<ImagingPlan> plan_;
  std::vector<ProductImages> products_;
  std::vector<std::size_t> imaged_;  ///< The products that are not blank.
  std::unique_ptr<ProductOperators> operators_;
  std::unique_ptr<Image> inside_beam_;
};

}  // namespace uvsplat
