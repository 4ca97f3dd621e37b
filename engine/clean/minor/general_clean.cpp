#include "engine/clean/minor/general_clean.hpp"

#include <stdexcept>
#include <utility>

#include "engine/clean/minor/cycle.hpp"

namespace uvsplat::minor {
namespace {

bool is_plain(std::span<const CleanPlane> planes, const MinorCycleSettings& settings) {
  return planes.size() == 1 && !settings.multiscale.enabled && !settings.search_weight &&
         settings.negatives == Negatives::allow && !settings.keeps_residuals;
}

void check_layout(std::span<const CleanPlane> planes, const Joining& joining) {
  const std::size_t members = joining.psf_moments.empty() ? joining.channel_weights.size()
                                                          : joining.psf_moments.size() / 2 + 1;
  if (planes.empty() || planes.size() != members * joining.products)
    throw std::logic_error("the planes do not match their joining");
}

class GeneralClean final : public Deconvolver {
 public:
  GeneralClean(Backend& backend, std::unique_ptr<Primitives> primitives, Round round,
               PlainCycle plain)
      : backend_(backend),
        primitives_(std::move(primitives)),
        round_(round),
        plain_(std::move(plain)) {}

  MinorCycleResult run(std::span<const CleanPlane> planes, const MinorCycleSettings& given,
                       const RunContext& context) override {
    MinorCycleSettings settings = given;
    const bool plain = is_plain(planes, settings);
    if (!plain || round_ == Round::one_component) settings.mask_only_above();
    if (plain) return plain_(only_plane(planes), settings, context);
    std::vector<Scale>& scales = scales_for(planes, settings, context);
    // Peaks that were just measured in these residuals say which scale to search first.
    if (std::exchange(measured_, {}) != fingerprint(backend_, residuals_of(planes))) {
      for (Scale& scale : scales) scale.peak = INFINITY;
    }
    return Cycle(backend_, *primitives_, scales, planes, settings, context).run(round_);
  }

  std::optional<double> peak_over_scales(std::span<const CleanPlane> planes,
                                         const MinorCycleSettings& settings,
                                         const RunContext& context) override {
    if (!settings.multiscale.enabled) return {};
    std::vector<Scale>& scales = scales_for(planes, settings, context);
    measured_ = fingerprint(backend_, residuals_of(planes));
    return Cycle(backend_, *primitives_, scales, planes, settings, context).highest_peak();
  }

 private:
  std::vector<Scale>& scales_for(std::span<const CleanPlane> planes,
                                 const MinorCycleSettings& settings, const RunContext& context) {
    check_layout(planes, settings.joining);
    return cache_.scales_for(backend_, *primitives_, planes, settings, context);
  }

  Backend& backend_;
  std::unique_ptr<Primitives> primitives_;
  Round round_;
  PlainCycle plain_;
  ScaleCache cache_;
  std::vector<double> measured_;
};

}  // namespace

std::unique_ptr<Deconvolver> make_general_clean(Backend& backend,
                                                std::unique_ptr<Primitives> primitives, Round round,
                                                PlainCycle plain) {
  return std::make_unique<GeneralClean>(backend, std::move(primitives), round, std::move(plain));
}

}  // namespace uvsplat::minor
