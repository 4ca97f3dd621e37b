#pragma once

#include <functional>

#include "engine/formats/datasets/field.hpp"
#include "jobs/predict/apparent_models.hpp"
#include "jobs/predict/point_sky.hpp"

namespace uvsplat {

/// A model's planes, as images of true flux on one grid that an operator takes. Where the files are
/// not such a grid, each pixel is a point at its own place on the sky.
class ModelImages {
 public:
  /// Reads every plane, so that a bad pixel does not show only when half of a column is written.
  /// Throws InputError. All the arguments must outlive it.
  ModelImages(const ModelPlanes& model, ApparentModels& apparent, const Field& first_field,
              const PredictOptions& options, const RunContext& context);

  /// The grid's centre, and where a moving body stands in it.
  const Observation& view() const { return view_; }
  /// What takes a field's baselines to the grid's centre, if they are not there.
  std::optional<Rephasing> rephasing_of(const Field& field) const;

  /// Whether the pixels are points. Until fit() is called, the grid is then too fine for any
  /// sample to lie beyond it.
  bool has_points() const { return has_points_; }
  /// Chooses the grid for points, from all the samples after their rephasing. A term of the direct
  /// sum takes `term_cost` times as long as a plain one.
  void fit(const SampleExtent& samples, double term_cost);
  /// Whether no grid suits the points, so that they are summed directly.
  bool is_summed() const { return has_points_ && !spreader_; }

  const ImageGeometry& geometry() const { return geometry_; }
  bool is_empty(const ModelPlane& plane) const { return is_empty_[&plane - model_.planes.data()]; }
  HostImage read(const ModelPlane& plane);
  std::vector<SkyPoint> points(const ModelPlane& plane);

 private:
  void choose_centre(const SkyDirection& phase_centre);
  void announce_centre(const SkyDirection& phase_centre) const;
  void survey(const ModelPlane& plane);
  HostImage read_file(const ModelPlane& plane);
  void for_each_point(const ModelPlane& plane, const std::function<void(const SkyPoint&)>& visit);

  const ModelPlanes& model_;
  ApparentModels& apparent_;
  const PredictOptions& options_;
  const RunContext& context_;
  std::vector<SkyMap> maps_;  ///< For each file, in the first field's frame.
  Observation view_;
  ImageGeometry geometry_;
  std::vector<bool> is_empty_;
  std::optional<FitsPlaneReader> reader_;

  bool has_points_ = false;
  Point reach_;            ///< Of the points, in l and m.
  double max_points_ = 0;  ///< In one plane.
  std::optional<PointSpreader> spreader_;
};

}  // namespace uvsplat
