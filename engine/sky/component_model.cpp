#include "engine/sky/component_model.hpp"

#include <algorithm>
#include <fstream>

#include "engine/core/celestial.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/text/difmap_model.hpp"
#include "engine/formats/text/source_list.hpp"
#include "engine/formats/text/text_file.hpp"

namespace uvsplat {

std::array<double, 4> ModelComponent::stokes_at(double hz) const {
  const double ratio = reference_hz > 0 ? hz / reference_hz : 1;
  double index = spectral_index;
  for (std::size_t i = 0; i < curvature.size(); ++i)
    index += curvature[i] * std::pow(std::log10(ratio), i + 1);
  const double factor = index == 0 ? 1 : std::pow(ratio, index);
  double added_jy = 0;
  for (std::size_t i = polynomial.size(); i-- > 0;)
    added_jy = (added_jy + polynomial[i]) * (ratio - 1);
  return {factor * flux_jy + added_jy, factor * q_jy, factor * u_jy, factor * v_jy};
}

bool holds_components(const std::filesystem::path& path) {
  std::error_code ignored;
  // What is missing or damaged gets the message for an image.
  if (!std::filesystem::is_regular_file(path, ignored) || path.extension() == ".fits") return false;
  std::string start(6, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start != "SIMPLE" && !start.starts_with("\x1f\x8b");
}

std::vector<ModelComponent> read_components(const std::filesystem::path& path,
                                            const RunContext& context) {
  const std::string text = read_text_file(path);
  if (is_source_list(text)) return parse_source_list(text, path.string());
  std::vector<ModelComponent> components;
  if (is_difmap_model(path, text)) {
    for (const DifmapComponent& own : parse_difmap_model(text, path.string()))
      components.push_back({own.on_sky()});
  } else {
    for (const SkyComponent& own : parse_components(text, path.string(), context))
      components.push_back({own});
  }
  return components;
}

void place_components(std::span<ModelComponent> components, const SkyDirection& centre,
                      double band_centre_hz, const std::string& origin) {
  const FrameConversion from_j2000({}, centre);
  for (ModelComponent& component : components) {
    if (component.reference_hz == 0) component.reference_hz = band_centre_hz;
    if (!component.direction) continue;
    const SkyDirection at = from_j2000(*component.direction);
    const auto [l, m, n] = cosines_of(at, centre);
    if (n <= 0)
      reject_input(origin,
                   "has a source over 90 degrees from the data's phase centre; give the model of "
                   "this field");
    std::tie(component.l, component.m) = std::pair(l, m);
    component.shape.position_angle_rad += from_j2000.north_rad(*component.direction);
    component.direction.reset();
  }
}

GaussianDecay::GaussianDecay(const SkyComponent& source)
    : tilt_u_(source.l / std::sqrt(1 - source.l * source.l - source.m * source.m)),
      tilt_v_(source.m / std::sqrt(1 - source.l * source.l - source.m * source.m)),
      sine_(std::sin(source.shape.position_angle_rad)),
      cosine_(std::cos(source.shape.position_angle_rad)),
      major_squared_(std::pow(source.shape.major_rad, 2)),
      minor_squared_(std::pow(source.shape.minor_rad, 2)) {}

std::vector<Complex> sum_components(std::span<const ModelComponent> components, int stokes,
                                    std::span<const Uvw> uvw_m,
                                    std::span<const double> frequencies_hz,
                                    const RunContext& context) {
  constexpr std::size_t rows_together = 128;
  const std::size_t channels = frequencies_hz.size();
  std::vector<Complex> values(uvw_m.size() * channels);
  parallel_blocks(uvw_m.size(), rows_together, [&](std::size_t first, std::size_t end) {
    context.check_stop();
    const std::size_t rows = end - first;
    std::vector<std::complex<double>> sums(rows *
                                           channels);  // By channel, for vectors along the rows.
    std::array<double, rows_together> paths_m{};
    std::array<double, rows_together> decays{};
    std::array<float, rows_together> envelopes{};
    for (const ModelComponent& source : components) {
      const double depth = n_minus_1(source.l * source.l + source.m * source.m);
      const GaussianDecay decay(source);
      for (std::size_t row = 0; row < rows; ++row) {
        const Uvw& uvw = uvw_m[first + row];
        paths_m[row] = uvw.u * source.l + uvw.v * source.m + uvw.w * depth;
        decays[row] = decay(uvw);
      }
      envelopes.fill(1);
      for (std::size_t channel = 0; channel < channels; ++channel) {
        const double flux_jy = source.stokes_at(frequencies_hz[channel])[stokes];
        const double scale = frequencies_hz[channel] / light_speed_m_s;
        for (std::size_t row = 0; source.shape.major_rad > 0 && row < rows; ++row)
          envelopes[row] =
              std::exp(static_cast<float>(std::max(-decays[row] * scale * scale, -50.0)));
        std::complex<double>* const sum = &sums[channel * rows];
        for (std::size_t row = 0; row < rows; ++row) {
          const Complex fringe = phasor(paths_m[row] * scale);
          sum[row] += std::complex<double>(flux_jy * envelopes[row] * fringe.real(),
                                           flux_jy * envelopes[row] * fringe.imag());
        }
      }
    }
    for (std::size_t i = 0; i < sums.size(); ++i)
      values[(first + i % rows) * channels + i / rows] = Complex(sums[i]);
  });
  return values;
}

}  // namespace uvsplat
