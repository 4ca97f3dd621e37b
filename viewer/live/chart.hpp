#pragma once

#include "viewer/live/point_cloud.hpp"

namespace uvsplat::live {

/// The visibilities as a request plots them. It never changes.
struct Chart {
  ChartRequest request;
  /// Each is null if it is hidden or empty. A large set is thinned, but keeps every point that lies
  /// apart.
  SharedCloud data;
  SharedCloud model;
  SharedCloud residual;
  SharedCloud flagged;
  /// Along x they are in wavelengths, seconds or hertz, less `origin`; along y, in janskys or
  /// degrees.
  Bounds bounds;
  double origin = 0;
};

/// The samples of the plane on show.
struct ChartSource {
  const Settings& settings;
  const SampleSet& samples;
  const ChunkValues& model;  ///< Empty without one.
  std::size_t product = 0;
  ChannelEdges band;
};

Chart make_chart(gpu::Device& device, const ChartRequest& request, const ChartSource& source,
                 const Shading& shading, const RunContext& context);

/// The samples whose data or residual, if that is on show, lie within the lasso.
std::vector<BaselineSpan> find_lassoed(const Lasso& lasso, const ChartSource& source,
                                       const RunContext& context);

}  // namespace uvsplat::live
