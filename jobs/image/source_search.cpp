#include "jobs/image/source_search.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "compute/methods/method_choice.hpp"
#include "engine/clean/beam_fit.hpp"
#include "engine/clean/cotton_schwab.hpp"
#include "engine/clean/restore.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/scramble.hpp"
#include "engine/core/units.hpp"
#include "engine/samples/weighting.hpp"

namespace uvsplat {
namespace {

constexpr int look_pixels = 512;
constexpr double look_growth = 4;
constexpr double pixels_in_fringe = 3;
constexpr double max_look_samples = 1 << 16;
constexpr std::size_t min_look_baselines = 10;
constexpr double whole_sky_rad = 2;
// A source passes all of these: the noise, the deepest hole, and a share of the brightest source.
constexpr double source_sigma = 7;
constexpr double source_over_hole = 2;
constexpr double source_over_peak = 3e-3;

/// The mean of some neighbouring channels.
struct LookSample {
  Uvw uvw;  ///< In wavelengths.
  Complex value;
  float weight = 0;
  std::int32_t baseline = 0;
};

/// Picks the samples that a coarse image can use, and joins channels that it cannot tell apart.
class LookPicker {
 public:
  explicit LookPicker(const ImageGeometry& geometry)
      : max_uv_(1 / (pixels_in_fringe * geometry.scale_rad)),
        max_spread_(0.5 / (geometry.width * geometry.scale_rad)) {}

  /// Of so large a share of the rows.
  std::vector<LookSample> pick(const SampleSet& chunks, double share) const {
    std::vector<std::vector<LookSample>> parts(chunks.size());
    parallel_for(chunks.size(), [&](std::size_t i) {
      const SampleChunk& chunk = chunks[i];
      const std::vector<double> scales = chunk.inverse_wavelengths();
      const double min_scale = std::ranges::min(scales);
      for (std::size_t row = 0; row < chunk.rows(); ++row) {
        const Uvw& uvw = chunk.uvw_m[row];
        if (std::sqrt(uvw.u * uvw.u + uvw.v * uvw.v) * min_scale < max_uv_ &&
            scrambled({chunk.antenna1[row], chunk.antenna2[row],
                       std::llround(chunk.time_s[row] * 1e3)}) < share)
          add_row(chunk, row, scales, parts[i]);
      }
    });
    std::vector<LookSample> all;
    for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

 private:
  void add_row(const SampleChunk& chunk, std::size_t row, const std::vector<double>& scales,
               std::vector<LookSample>& picked) const {
    const auto [u, v, w] = chunk.uvw_m[row];
    const double length_m = std::sqrt(u * u + v * v);
    for (std::size_t first = 0, end = 0; first < scales.size(); first = end) {
      std::complex<double> sum;
      double weight = 0;
      double scale = 0;
      for (; end < scales.size() && std::abs(scales[end] - scales[first]) * length_m <= max_spread_;
           ++end) {
        const double own = chunk.weight[row * scales.size() + end];
        sum += own * std::complex<double>(chunk.value[row * scales.size() + end]);
        scale += own * scales[end];
        weight += own;
      }
      if (weight == 0) continue;
      scale /= weight;
      if (scale * length_m >= max_uv_) continue;
      picked.push_back({{u * scale, v * scale, w * scale},
                        Complex(sum / weight),
                        static_cast<float>(weight),
                        (chunk.antenna1[row] & 0x7fff) << 16 | (chunk.antenna2[row] & 0xffff)});
    }
  }

  double max_uv_;
  double max_spread_;
};

/// None if they come from too few baselines to tell a source from its sidelobes.
SampleSet samples_for(const ImageGeometry& geometry, const SampleVisit& samples, Team& team) {
  constexpr double trial_share = 1.0 / 64;
  const LookPicker picker(geometry);
  double count = 0;
  samples([&](const SampleSet& chunks) {
    count += picker.pick(chunks, trial_share).size() / trial_share;
  });
  const double share = max_look_samples / std::max(add_up(team, count), 1.0);
  std::vector<LookSample> picked;
  samples([&](const SampleSet& chunks) {
    std::ranges::copy(picker.pick(chunks, share), std::back_inserter(picked));
  });
  picked = gather_all(team, picked);
  std::set<std::int32_t> baselines;
  SampleSet set(1);
  SampleChunk& chunk = set.front();
  chunk.frequency_hz = {light_speed_m_s};
  chunk.resize_rows(picked.size());
  for (std::size_t i = 0; i < picked.size(); ++i) {
    std::tie(chunk.uvw_m[i], chunk.value[i], chunk.weight[i]) =
        std::tie(picked[i].uvw, picked[i].value, picked[i].weight);
    if (baselines.size() < min_look_baselines) baselines.insert(picked[i].baseline);
  }
  return baselines.size() < min_look_baselines ? SampleSet() : set;
}

struct Look {
  HostImage image;
  double noise_jy = 0;
};

Look clean_roughly(SampleSet& samples, const ImageGeometry& geometry, const RunContext& context) {
  apply_weighting({}, geometry, samples);
  const GridderEntry& gridder = find_gridder("cpu");
  const auto backend = gridder.start({});
  OperatorRequest request{&gridder, backend.get(), geometry, 1e-3};
  request.samples = {&samples};
  request.products = {Product::i};
  request.extent = measure_extent(samples);
  const auto measurement = choose_method(request).make(context);
  const auto psf = backend->make_image(geometry);
  const auto residual = backend->make_image(geometry);
  const auto model = backend->make_image(geometry);
  measurement->dirty_and_psf(*residual, *psf, context);
  CleanSet set;
  set.planes.push_back({*psf, *residual, *model});
  set.update_residuals = [&](const RunContext& cycle) {
    measurement->adjoint(Values::data() - measurement->forward(*model, cycle), *residual, cycle);
  };
  const auto deconvolver = deconvolvers().front().make(*backend);
  const CleanSettings settings{
      .niter = 1000, .nmiter = 3, .gain = 0.3, .mgain = 0.9, .auto_threshold_sigma = 5};
  CottonSchwab cycles(*backend, std::move(set), *deconvolver, settings);
  cycles.run(context);
  return {restore(backend->download(*model), backend->download(*residual),
                  fit_beam(backend->download(*psf), context)),
          cycles.current().noise_jy};
}

/// One for each ring of pixels that has any, from outside `inner_rad` on.
void add_sources(const Look& look, double inner_rad, std::vector<FarSource>& sources) {
  const ImageGeometry& geometry = look.image.geometry;
  const auto [hole_jy, peak_jy] = std::ranges::minmax(look.image.pixels);
  const double min_jy = std::max(
      {source_sigma * look.noise_jy, -source_over_hole * hole_jy, source_over_peak * peak_jy});
  std::map<int, FarSource> by_ring;
  for (int y = 1; y + 1 < geometry.height; ++y) {
    for (int x = 1; x + 1 < geometry.width; ++x) {
      const float value = look.image.at(x, y);
      if (value <= min_jy) continue;
      bool is_peak = true;
      for (int i = 0; i < 9; ++i) is_peak &= look.image.at(x + i % 3 - 1, y + i / 3 - 1) <= value;
      const int ring =
          std::max(std::abs(x - geometry.centre_x()), std::abs(y - geometry.centre_y()));
      // The margin holds the source's own extent, and the near sidelobes that CLEAN needs.
      const double field_rad = 2 * (1.1 * ring + pixels_in_fringe) * geometry.scale_rad;
      if (is_peak && field_rad > inner_rad && value > by_ring[ring].peak_jy)
        by_ring[ring] = {geometry.l(x), geometry.m(y), value, field_rad};
    }
  }
  for (const auto& [ring, source] : by_ring) sources.push_back(source);
}

}  // namespace

double visible_field_rad(const std::vector<std::vector<Station>>& stations, double frequency_hz) {
  double smallest_m = INFINITY;
  for (const std::vector<Station>& of_input : stations) {
    for (const Station& station : of_input) {
      if (station.diameter_m > 0) smallest_m = std::min(smallest_m, station.diameter_m);
    }
  }
  const double airy_rad = 2.44 * light_speed_m_s / (frequency_hz * smallest_m);
  return airy_rad > 0 ? std::min(airy_rad, whole_sky_rad) : whole_sky_rad;
}

std::vector<FarSource> find_far_sources(const SampleVisit& samples, const ImageGeometry& field,
                                        double visible_rad, Team& team, const RunContext& context) {
  const StageTimer timer(context, "look");
  Observer silent;
  const RunContext quietly = context.observed_by(silent);
  std::vector<FarSource> sources;
  for (double inner_rad = field.width * field.scale_rad; inner_rad < visible_rad;) {
    // A last step may be longer, to save another.
    const double outer_rad =
        1.5 * look_growth * inner_rad < visible_rad ? look_growth * inner_rad : visible_rad;
    const ImageGeometry geometry{look_pixels, look_pixels, outer_rad / look_pixels};
    SampleSet picked = samples_for(geometry, samples, team);
    if (picked.empty()) break;
    try {
      if (team.leads()) add_sources(clean_roughly(picked, geometry, quietly), inner_rad, sources);
    } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch)
      // No plan can take so wide a field.
    }
    inner_rad = outer_rad;
  }
  sources = gather_all(team, sources);
  std::ranges::sort(sources, {}, &FarSource::field_rad);
  return sources;
}

}  // namespace uvsplat
