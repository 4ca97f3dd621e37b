#include "jobs/compare/tconvolve.hpp"

#include <random>

#include "engine/core/units.hpp"

namespace uvsplat::compare {
namespace {

constexpr ImageGeometry tconvolve_geometry{2048, 2048, 5 * arcsec_rad};
/// So that the planes' spacing errs about as much as the entries' does.
constexpr double max_w = 3000;

}  // namespace

Case tconvolve_case() {
  return {
      .geometry = tconvolve_geometry,
      .epsilon = 1e-3,
      .kernel = {.support = 6, .padding = 2, .lookup = KernelLookup::nearest, .oversampling = 8},
      .projects = true,
      .tables = {.width = 129, .w_planes = 33}};
}

SampleSet tconvolve_samples(std::size_t count) {
  SampleChunk chunk{{light_speed_m_s}};
  chunk.resize_rows(count);
  std::mt19937 random(0);
  std::uniform_real_distribution even(-1.0, 1.0);
  // No kernel passes the grid's edge.
  const double max_uv = 0.96 * tconvolve_geometry.uv_limit();
  for (std::size_t i = 0; i < count; ++i) {
    chunk.uvw_m[i] = {max_uv * even(random), max_uv * even(random), max_w * even(random)};
    chunk.value[i] = std::polar(1.0, pi * even(random));
    chunk.weight[i] = 1;
  }
  return {std::move(chunk)};
}

}  // namespace uvsplat::compare
