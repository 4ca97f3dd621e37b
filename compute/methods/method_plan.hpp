#pragma once

#include <functional>
#include <limits>

#include "compute/registry.hpp"
#include "engine/core/polarisation.hpp"

namespace uvsplat {

class BeamPatterns;
class Facets;
class JonesScreens;

/// A sample's value and weight, on the host.
inline constexpr double stored_sample_bytes = sizeof(Complex) + sizeof(float);

/// Of one product, with the dropped samples.
struct StoredSize {
  double rows = 0;
  double samples = 0;
};

/// Projection kernels whose shape is given, whatever that costs.
struct FixedTables {
  int width = 0;     ///< Of every kernel, or 0 to let each take what it needs.
  int w_planes = 0;  ///< From w = 0 up, or 0 to plan them.
};

/// The operator that is wanted, whatever the method. What it points to must outlive that.
struct OperatorRequest {
  const GridderEntry* gridder = nullptr;
  Backend* backend = nullptr;
  ImageGeometry geometry;
  double epsilon = 0;
  KernelRequest kernel;
  double kernel_memory_bytes = 0;  ///< The most that tables of convolution functions may take.
  /// A method that can do with less, at some cost in speed, keeps its fixed_bytes() within this.
  double max_fixed_bytes = std::numeric_limits<double>::infinity();

  /// For each product. They have the same rows and channels, and each keeps a sample.
  std::vector<const SampleSet*> samples;
  std::vector<Product> products;
  SampleExtent extent;  ///< Of them all.

  /// For each product, or none. With these the operator is that of the whole measurement
  /// equation, and the adjoint is still divided by Σ weight alone.
  std::vector<std::shared_ptr<const BeamPatterns>> beams;
  std::shared_ptr<const JonesScreens> screens;
  std::shared_ptr<const Facets> facets;  ///< Laid out on this geometry, and in place of those two.

  std::span<const double> n_table;  ///< As in ImagingPlan; for w-stacking.
  FixedTables tables;
  /// For a caller that times the operator, and measures its errors itself: a device's images are
  /// not probed, and kernels are made with the operator and not on first use.
  bool benchmark = false;

  CostModel cost_model() const { return gridder->cost_model(*backend, epsilon); }
  /// Whether each product's samples see the skies of the others.
  bool leaks() const;
  /// Of the widest beam, in wavelengths.
  double beam_reach() const;
  StoredSize stored_size() const;
};

/// How w-stacking lays out its planes.
enum class Stack {
  whole_planes,
  enlarged,  ///< They are those of a coarser image.
  towers,    ///< Each tile of the uv plane has its own.
};

/// How one method would meet a request. Making it grids nothing, and is quick.
struct MethodPlan {
  ImagingPlan grid;         ///< The grid, planes and predicted error, for the report.
  std::string description;  ///< In a line, for the log.
  double cost = 0;          ///< Of one product's adjoint, in the unit of the gridder's CostModel.
  double setup_cost = 0;    ///< What is paid only once, in that unit.
  double bytes = 0;         ///< Of the operator at work, without images or samples.
  double resting_bytes = 0;
  double sample_work_bytes = 0;  ///< What else of `bytes` grows with the samples.
  double kernel_bytes = 0;       ///< The part of `bytes` that holds convolution functions.
  int widest_kernel = 0;         ///< In cells; for image-domain gridding, a subgrid's side.
  double taps = 0;   ///< The mean additions to the grid for a sample; of stacking and projection.
  int w_planes = 0;  ///< Of the stack, or of the projection kernels.
  Stack stack = Stack::whole_planes;
  double sample_cost = 0;  ///< Of stacking: the part of `cost` that grows with the samples.
  std::function<std::unique_ptr<MeasurementOperator>(const RunContext&)> make;

  /// What it takes however few the samples.
  double fixed_bytes() const { return bytes - resting_bytes - sample_work_bytes; }
};

/// The memory that the operator and some images need.
double predicted_bytes(const OperatorRequest& request, const MethodPlan& method, int images);
/// As oversized_array, of the method's grid and of an image, which may be the larger.
std::string oversized_array(const MethodPlan& method, const ImageGeometry& geometry,
                            const CostModel& model, const Backend& backend);
/// Says what is needed and what there is, if they do not fit the back end; otherwise empty.
std::string memory_shortfall(const OperatorRequest& request, const MethodPlan& method, int images);

bool can_project(const GridderEntry& gridder);

// Each throws UsageError or ResourceError where it cannot meet the request. The message has the
// numbers and any cure of the method's own; the caller adds a method that would do.

MethodPlan plan_stacking(const OperatorRequest& request);
/// As if every w were zero. The predicted error is what that causes.
MethodPlan plan_without_w(const OperatorRequest& request);
MethodPlan plan_snapshots(const OperatorRequest& request);
/// W-projection, or with beams, AW-projection.
MethodPlan plan_projection(const OperatorRequest& request);
/// A-projection onto the planes of w-stacking.
MethodPlan plan_stacked_a_projection(const OperatorRequest& request);
/// Image-domain gridding, with any screens and beams in its subgrids. It takes the place of the
/// gridder's own algorithm. Screens that do not cover the samples or the image are an InputError.
MethodPlan plan_idg(const OperatorRequest& request);
/// W-stacking for each facet, on `cpu`.
MethodPlan plan_facets(const OperatorRequest& request);
/// Applies the request's beams to images, which come from a method that knows nothing of beams.
MethodPlan plan_beams_in_image(const OperatorRequest& request,
                               MethodPlan (*plan)(const OperatorRequest&));

}  // namespace uvsplat
