#include "jobs/predict/component_predictor.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/phasor.hpp"
#include "engine/formats/datasets/field_centres.hpp"
#include "engine/formats/datasets/numbering.hpp"

namespace uvsplat {

std::optional<ComponentPredictor> ComponentPredictor::read(const std::vector<ModelFile>& models,
                                                           const RunContext& context) {
  const auto texts = std::ranges::count_if(models, holds_components, &ModelFile::path);
  if (texts == 0) return {};
  require(texts == std::ssize(models),
          "--model mixes images with lists of components, or one of its files is missing; give one "
          "kind");
  ComponentPredictor predictor;
  predictor.first_path_ = models.front().path;
  for (const ModelFile& model : models)
    std::ranges::move(read_components(model.path, context),
                      std::back_inserter(predictor.components_));
  return predictor;
}

ModelPlanes ComponentPredictor::planes() const {
  ModelPlanes model;
  model.files.emplace_back().path = first_path_;
  constexpr std::array fluxes{&SkyComponent::flux_jy, &SkyComponent::q_jy, &SkyComponent::u_jy,
                              &SkyComponent::v_jy};
  for (std::size_t stokes = 0; stokes < fluxes.size(); ++stokes) {
    if (stokes == 0 || std::ranges::any_of(components_, [&](const SkyComponent& own) {
          return own.*fluxes[stokes] != 0;
        }))
      model.planes.emplace_back().plane.product = static_cast<Product>(stokes);
  }
  return model;
}

void ComponentPredictor::place(std::span<Target> targets) {
  std::vector<Part> parts;
  for (const Target& target : targets)
    parts.insert(parts.end(), target.fields.begin(), target.fields.end());
  Observation view = observe(parts);
  choose_centre(std::span(parts).first(1), false, view);
  place_components(components_, view.phase_centre, view.centre_frequency_hz, first_path_.string());
  for (Target& target : targets) {
    for (Part& part : target.fields) part.rephasing = rephasing_to(part.field, view);
  }
}

void ComponentPredictor::refuse_if_absurdly_slow(std::span<const Target> targets) const {
  constexpr double max_terms = 1e12;
  double samples = 0;
  for (const Target& target : targets)
    samples += static_cast<double>(target.rows) * target.bands.front().layout.channels.size();
  require(samples * static_cast<double>(components_.size()) <= max_terms,
          fmt::format("summing {} components for {:.0f} samples would take very long; give the "
                      "model as an image, or add --force",
                      components_.size(), samples));
}

void ComponentPredictor::predict(const Target& target, TargetBlock& block,
                                 const RunContext& context) const {
  const StageTimer timer(context, "predict");
  for (std::size_t band = 0; band < target.bands.size(); ++band) {
    const Setup& setup = *target.bands[band].setup;
    const std::optional<Rephasing>& rephasing = target.fields[target.bands[band].field].rephasing;
    ModelCells& cells = block.cells[band];
    std::vector<double> channels_hz;
    for (int i = cells.channels.begin; i < cells.channels.end; ++i)
      channels_hz.push_back(setup.channels[i].frequency_hz());
    std::vector<Uvw> uvw_m = block.uvw_m[band];
    for (Uvw& baseline : uvw_m) baseline = rephasing ? rephasing->turned(baseline) : baseline;
    for (const ModelPlane& plane : planes().planes) {
      const std::vector<Complex> sums = sum_components(
          components_, static_cast<int>(plane.plane.product), uvw_m, channels_hz, context);
      std::vector<Complex> shares(cells.correlations);
      std::ranges::transform(setup.correlations, shares.begin(),
                             [&](const std::string& name) { return plane.share_in(name); });
      for (std::size_t row = 0, at = 0; row < uvw_m.size(); ++row) {
        const double path_s =
            rephasing ? rephasing->path_m(block.uvw_m[band][row]) / light_speed_m_s : 0;
        for (std::size_t channel = 0; channel < channels_hz.size(); ++channel, ++at) {
          const Complex value =
              rephasing ? product(sums[at], phasor(path_s * channels_hz[channel])) : sums[at];
          for (std::size_t i = 0; i < shares.size() && std::isfinite(value.real()); ++i) {
            if (cells.wanted[channel * shares.size() + i] != 0)
              cells.value[at * shares.size() + i] += product(value, shares[i]);
          }
        }
      }
    }
  }
}

}  // namespace uvsplat
