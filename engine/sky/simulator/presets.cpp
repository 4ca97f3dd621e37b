#include <array>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/sky/simulator/simulate.hpp"

namespace uvsplat {
namespace {

constexpr double hour_s = 3600;

constexpr auto presets = std::to_array<SimulationPreset>({
    {.name = "demo",
     .description = "a double radio galaxy at 1.5 GHz, quick to image",
     .array = "y27-a",
     .sky = "radio-galaxy",
     .ra_rad = 150 * degree_rad,
     .dec_rad = 40 * degree_rad,
     .duration_s = 10 * hour_s,
     .times = 120,
     .frequency_hz = 1.5e9,
     .bandwidth_hz = 400e6,
     .channels = 8,
     .noise_jy = 0.04,
     .image_size = 512,
     .image_scale_rad = 0.28 * arcsec_rad},
    {.name = "narrow",
     .description = "benchmark: 8.1 million samples with a mild w-term",
     .array = "y27-a",
     .sky = "narrow-field",
     .ra_rad = 60 * degree_rad,
     .dec_rad = 45 * degree_rad,
     .duration_s = 8 * hour_s,
     .times = 360,
     .frequency_hz = 5.75e9,
     .bandwidth_hz = 500e6,
     .channels = 64,
     .noise_jy = 0.1,
     .image_size = 2048,
     .image_scale_rad = 0.08 * arcsec_rad},
    {.name = "wide",
     .description = "benchmark: 8.3 million samples with a dense core and a strong w-term",
     .array = "core64",
     .sky = "wide-field",
     .ra_rad = 60 * degree_rad,
     .dec_rad = -45 * degree_rad,
     .duration_s = 8 * hour_s,
     .times = 64,
     .frequency_hz = 1.3e9,
     .bandwidth_hz = 200e6,
     .channels = 64,
     .noise_jy = 0.1,
     .image_size = 4096,
     .image_scale_rad = 1.5 * arcsec_rad},
    {.name = "disc",
     .description = "the 21 cm line of a rotating disc, on a sloping continuum",
     .array = "y27-d",
     .sky = "rotating-disc",
     .ra_rad = 150 * degree_rad,
     .dec_rad = 20 * degree_rad,
     .duration_s = 4 * hour_s,
     .times = 48,
     .frequency_hz = 1420.2e6,
     .bandwidth_hz = 2e6,
     .channels = 80,
     .noise_jy = 0.01,
     .image_size = 128,
     .image_scale_rad = 12 * arcsec_rad},
    {.name = "burst",
     .description = "1.5 s of 5 ms dumps, with a dispersed burst beside a steady source",
     .array = "y27-d",
     .sky = "point",
     .ra_rad = 83 * degree_rad,
     .dec_rad = 33 * degree_rad,
     .duration_s = 1.5,
     .times = 300,
     .frequency_hz = 1.4e9,
     .bandwidth_hz = 256e6,
     .channels = 256,
     .noise_jy = 4,
     .image_size = 1024,
     .image_scale_rad = 12 * arcsec_rad,
     .burst = Burst{0.6, 300, 5e-3, 0.6, 600 * arcsec_rad, -360 * arcsec_rad}},
});

}  // namespace

std::span<const SimulationPreset> simulation_presets() {
  return presets;
}

const SimulationPreset& find_simulation_preset(std::string_view name) {
  std::string names;
  for (const SimulationPreset& preset : presets) {
    if (preset.name == lower_case(name)) return preset;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", preset.name);
  }
  throw UsageError(fmt::format("--preset '{}' is unknown; choose from {}", printable(name), names));
}

}  // namespace uvsplat
