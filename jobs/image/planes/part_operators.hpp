#pragma once

#include "compute/methods/method_choice.hpp"
#include "engine/ops/flat_noise.hpp"
#include "engine/samples/tangent_offset.hpp"

namespace uvsplat {

class Effects;
class ReusedImages;
class StationBeams;
struct ContinuumModel;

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
  std::vector<Product> products;              ///< Needed with effects.
  const Effects* effects = nullptr;           ///< Then the images show the sky times the beam.
  const ContinuumModel* continuum = nullptr;  ///< It is taken from the samples first.
  const StationBeams* mean_beam = nullptr;    ///< It only corrects the finished images.
  const ReusedImages* reused = nullptr;
  /// The channels of all parts, if there are several, so that they have the same beams.
  std::vector<double> band_hz;
  bool keeps_hands = false;  ///< As in Slice.
  TangentOffset offset;
};

/// Some images for each product. A product that is not wanted has none.
using ProductImageLists = std::vector<std::vector<Image*>>;

/// The operators of those samples of a slice that are in this process's memory at once. Each image
/// is divided by the weight of these samples alone, and that of a product without any is not
/// touched.
class PartOperators {
 public:
  /// Plans for samples within `extent`, and grids nothing. The arguments must outlive it.
  PartOperators(std::vector<SampleSet>& products, const SampleExtent& extent,
                const Imaging& imaging, double reference_hz);

  bool is_empty() const { return imaged_.empty(); }
  double weight(std::size_t product) const { return weights_[product]; }
  /// Unless it is empty.
  const ChosenMethod& method() const { return method_; }
  const OperatorRequest& request() const { return request_; }
  /// A product's place in the request.
  int place_of(std::size_t product) const;

  /// With effects: what makes each product's noise flat. It comes before all but the PSFs.
  void flatten_with(const std::vector<Flattening>& products) { flattenings_ = &products; }
  /// 2 · terms − 1 moments for each. With beams or screens they are those of the samples alone.
  void make_psfs(const ProductImageLists& psfs, const RunContext& context);
  /// For one product and one term without effects, where that may be quicker.
  void make_dirty_and_psf(Image& dirty, Image& psf, const RunContext& context);
  /// The dirty image that this sky would give. It is for one term.
  void make_response(std::size_t product, const Image& sky, Image& dirty,
                     const RunContext& context);
  /// Without any `models`, these are the dirty images.
  void make_residuals(const ProductImageLists& models, const ProductImageLists& residuals,
                      const RunContext& context);
  /// The visibilities of an image, or of a series of Taylor terms.
  ChunkValues predict(std::size_t product, const std::vector<Image*>& terms,
                      const RunContext& context);
  /// Takes those from the samples. Then reload() comes next.
  void subtract(std::size_t product, const std::vector<Image*>& terms, const RunContext& context);
  /// The data less those, as the values of product 0.
  Values residuals(std::size_t product, const std::vector<Image*>& terms,
                   const RunContext& context);
  const std::vector<SampleSet>& samples() const { return samples_; }
  /// Makes the operator now, for the samples that are kept now.
  void prepare(const RunContext& context) { prepared(context); }
  /// Takes up changed values and weights. A sample dropped at planning must stay dropped.
  void reload(const RunContext& context);
  void rest();

 private:
  using SharedOperator = std::shared_ptr<MeasurementOperator>;

  const SharedOperator& prepared(const RunContext& context);
  /// Returns false where the facets leave no sample any weight.
  bool make_facet_psf(MeasurementOperator& plain, std::size_t product, Image& psf,
                      const RunContext& context) const;
  SharedOperator with_terms(const SharedOperator& measurement) const;

  std::vector<SampleSet>& samples_;
  const Imaging& imaging_;
  double reference_hz_;
  std::vector<double> weights_;
  std::vector<std::size_t> imaged_;  ///< The products that have weight.
  OperatorRequest request_;
  ChosenMethod method_;
  const std::vector<Flattening>* flattenings_ = nullptr;
  SharedOperator operator_;
};

}  // namespace uvsplat
