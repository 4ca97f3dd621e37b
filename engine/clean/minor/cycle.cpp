#include "engine/clean/minor/cycle.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/core.h>

namespace uvsplat::minor {
namespace {

/// A round takes at least this share from its scale's peak.
constexpr double round_gain = 0.2;
/// At an extended scale it takes at most this share, since a list knows nothing of how the image's
/// edges cut off a convolution.
constexpr double max_extended_gain = 0.9;
/// A list reaches below its floor, to catch the pixels that cleaning others lifts above it.
constexpr float list_depth = 0.9F;
/// A large scale's components lie on a lattice with this many steps across the scale.
constexpr double lattice_steps = 16;

std::vector<float> flattened(const Matrix& matrix, double factor) {
  std::vector<float> elements;
  for (const std::vector<double>& row : matrix) {
    for (const double element : row) elements.push_back(static_cast<float>(factor * element));
  }
  return elements;
}

Place extent_of(std::span<const Place> places) {
  const auto [left, right] = std::ranges::minmax(places, {}, &Place::x);
  return {right.x - left.x, places.back().y - places.front().y};
}

ImageStatistics peak_among(std::span<const Place> places, std::span<const float> values) {
  ImageStatistics found;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!std::isfinite(values[i])) return {.non_finite_pixels = 1};
    if (std::abs(values[i]) > std::abs(found.peak)) found = {values[i], places[i].x, places[i].y};
  }
  return found;
}

BrightPlaces brightest_among(std::span<const Place> places, std::span<const float> values,
                             float floor, int capacity) {
  std::vector<std::size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t i) { return std::abs(values[i]) <= floor; });
  BrightPlaces bright{.level = floor};
  if (std::ssize(order) > capacity) {
    std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(-std::abs(values[i]), i); });
    bright.level = std::abs(values[order[capacity]]);
    order.resize(capacity);
    std::ranges::sort(order);
  }
  for (const std::size_t i : order) bright.places.push_back(places[i]);
  return bright;
}

}  // namespace

Cycle::Cycle(Backend& backend, Primitives& primitives, std::vector<Scale>& scales,
             std::span<const CleanPlane> planes, const MinorCycleSettings& settings,
             const RunContext& context)
    : backend_(backend),
      primitives_(primitives),
      settings_(settings),
      context_(context),
      planes_(static_cast<int>(planes.size())),
      // Subnormal peaks do not count, since a share of one may be nothing.
      threshold_(std::max<double>(settings.threshold_jy, std::numeric_limits<float>::min())),
      workspace_(backend, primitives, planes, settings, context) {
  const bool restricted = settings.only_at && settings.multiscale.enabled;
  for (Scale& scale : scales) {
    if (scale.dropped) continue;
    if (scale.to_peak.empty() && !calibrate_or_drop(scale, workspace_.patches(scale, {}))) continue;
    Candidate candidate{&scale};
    if (restricted) candidate.only_at = allowed_places(scale);
    if (!restricted || !candidate.only_at.empty()) candidates_.push_back(std::move(candidate));
  }
}

MinorCycleResult Cycle::run(Round round) {
  MinorCycleResult result{clean(round), components_};
  for (auto& [key, flux] : taken_) {
    const auto [scale, y, x] = key;
    result.taken.push_back({x, y, scale, std::move(flux)});
  }
  return result;
}

double Cycle::highest_peak() {
  search_all();
  const Candidate* best = best_candidate();
  return best ? best->scale->peak : 0;
}

std::vector<Place> Cycle::allowed_places(const Scale& scale) {
  std::set<std::pair<int, int>> sorted;
  for (const ScaleComponent& component : *settings_.only_at) {
    if (component.scale == scale.profile.scale) sorted.emplace(component.y, component.x);
  }
  std::vector<Place> places;
  places.reserve(sorted.size());
  for (const auto& [y, x] : sorted) places.push_back({x, y});
  if (!settings_.mask || places.empty()) return places;
  const std::vector<float> marks = primitives_.values_at(*settings_.mask, places);
  return brightest_among(places, marks, 0, static_cast<int>(places.size())).places;
}

void Cycle::search(Candidate& candidate) {
  const Image& image = workspace_.search_image(*candidate.scale);
  const ImageStatistics& found = candidate.found =
      candidate.only_at.empty()
          ? backend_.statistics(image, settings_.mask)
          : peak_among(candidate.only_at, primitives_.values_at(image, candidate.only_at));
  candidate.scale->peak =
      found.non_finite_pixels > 0 ? INFINITY : candidate.scale->bias * std::abs(found.peak);
  candidate.fresh = true;
}

void Cycle::search_all() {
  for (Candidate& candidate : candidates_) {
    if (!candidate.fresh) search(candidate);
  }
}

/// Old peaks stand in for new ones, until the highest of them all is new.
Cycle::Candidate* Cycle::best_candidate() {
  std::erase_if(candidates_, [](const Candidate& one) { return one.scale->dropped; });
  while (!candidates_.empty()) {
    Candidate& best = *std::ranges::max_element(
        candidates_, {}, [](const Candidate& one) { return one.scale->peak; });
    if (best.fresh) return &best;
    search(best);
  }
  return nullptr;
}

bool Cycle::all_fresh() const {
  return std::ranges::all_of(candidates_, &Candidate::fresh);
}

MinorCycleStop Cycle::clean(Round round) {
  double lowest_peak = std::numeric_limits<double>::max();
  while (true) {
    context_.progress("minor cycle", 1.0 * components_ / std::max(settings_.max_components, 1));
    if (round == Round::one_component) search_all();
    const Candidate* best = best_candidate();
    if (!best) return MinorCycleStop::threshold;
    const double peak = best->scale->peak;
    if (std::isinf(peak) || peak / divergent_growth > lowest_peak) return MinorCycleStop::diverged;
    const bool negative = settings_.negatives == Negatives::stop && best->found.peak < 0;
    if ((peak <= threshold_ || negative) && !all_fresh()) {
      search_all();
      continue;
    }
    if (peak <= threshold_) return MinorCycleStop::threshold;
    if (negative) return MinorCycleStop::negative;
    if (components_ >= settings_.max_components) return MinorCycleStop::component_limit;

    const bool is_true_peak = all_fresh() || components_ == 0;
    if (round == Round::one_component) {
      take_peak(*best);
    } else if (!clean_list(*best)) {
      return MinorCycleStop::diverged;
    }
    if (is_true_peak && !best->scale->dropped) lowest_peak = std::min(lowest_peak, peak);
  }
}

/// Without the bias.
double Cycle::round_floor(const Candidate& chosen) const {
  const Scale& scale = *chosen.scale;
  double rival = scale.is_point() ? 0 : (1 - max_extended_gain) * scale.peak;
  for (const Candidate& other : candidates_) {
    if (&other != &chosen) rival = std::max(rival, other.scale->peak);
  }
  return std::max(threshold_, std::min((1 - round_gain) * scale.peak, rival)) / scale.bias;
}

BrightPlaces Cycle::list_pixels(const Candidate& chosen, float floor) {
  // The residuals of a list must fit one binding too.
  const auto capacity = static_cast<int>(
      std::min<std::size_t>(max_listed, max_patch_bytes / sizeof(float) / planes_));
  Image& image = workspace_.search_image(*chosen.scale);
  if (!chosen.only_at.empty()) {
    return brightest_among(chosen.only_at, primitives_.values_at(image, chosen.only_at), floor,
                           capacity);
  }
  const auto step = static_cast<int>(chosen.scale->profile.scale / lattice_steps);
  if (step > 1) backend_.thin(image, step, chosen.found.peak_x, chosen.found.peak_y);
  return primitives_.brightest(image, settings_.mask, chosen.found, floor, capacity);
}

ListProblem Cycle::problem_at(const Scale& scale, std::vector<Place> places) {
  ListProblem problem{.places = std::move(places),
                      .members = planes_ / settings_.joining.products,
                      .products = settings_.joining.products,
                      .to_peak = flattened(scale.to_peak, 1),
                      .diagonal = settings_.joining.squared,
                      .linked = settings_.joining.linked,
                      .to_flux = flattened(scale.to_flux, settings_.gain),
                      .taylor = !settings_.joining.psf_moments.empty(),
                      .max_components = settings_.max_components - components_,
                      .negatives = settings_.negatives};
  problem.values = workspace_.residuals_at(scale, problem.places);
  problem.weights = settings_.search_weight
                        ? primitives_.values_at(*settings_.search_weight, problem.places)
                        : std::vector(problem.places.size(), 1.0F);
  return problem;
}

bool Cycle::clean_list(const Candidate& chosen) {
  Scale& scale = *chosen.scale;
  const auto floor = static_cast<float>(round_floor(chosen));
  const BrightPlaces bright = list_pixels(chosen, list_depth * floor);
  const Place reach = extent_of(bright.places);
  Workspace::Patches patches = workspace_.patches(scale, reach);
  // Smaller patches show nothing new, and looking at them waits for the device.
  if (reach.x > scale.calibrated_reach.x || reach.y > scale.calibrated_reach.y) {
    if (!calibrate_or_drop(scale, patches)) return true;
    scale.calibrated_reach = reach;
  }
  ListProblem problem = problem_at(scale, bright.places);
  problem.psfs = patches.psfs;
  problem.floor = std::max(floor, bright.level);
  const ListResult cleaned = primitives_.clean_list(problem, context_);
  patches = {};
  take(scale, bright.places, cleaned);
  return !cleaned.diverged;
}

void Cycle::take_peak(const Candidate& chosen) {
  Scale& scale = *chosen.scale;
  if (scale.to_flux.empty() && !calibrate_or_drop(scale, workspace_.patches(scale, {}))) return;
  const std::vector<Place> place{{chosen.found.peak_x, chosen.found.peak_y}};
  const std::vector<float> values = workspace_.residuals_at(scale, place);
  const int products = settings_.joining.products;
  ListResult cleaned{.components = 1};
  for (int plane = 0; plane < planes_; ++plane) {
    const std::vector<double>& row = scale.to_flux[plane / products];
    double flux = 0;
    for (std::size_t j = 0; j < row.size(); ++j)
      flux += row[j] * values[j * products + plane % products];
    cleaned.fluxes.push_back(static_cast<float>(settings_.gain * flux));
  }
  take(scale, place, cleaned);
}

bool Cycle::calibrate_or_drop(Scale& scale, const Workspace::Patches& patches) {
  if (calibrate(scale, backend_, patches.psfs, settings_.joining)) return true;
  context_.notice(fmt::format("The data cannot measure the scale of {:g} pixels, so it is left out",
                              scale.profile.scale));
  scale.dropped = true;
  return false;
}

void Cycle::take(const Scale& scale, std::span<const Place> places, const ListResult& cleaned) {
  components_ += cleaned.components;
  std::vector<Place> used;
  std::vector<std::vector<float>> spectra;
  std::vector<float> spectrum(planes_);
  for (std::size_t i = 0; i < places.size(); ++i) {
    for (int plane = 0; plane < planes_; ++plane)
      spectrum[plane] = cleaned.fluxes[plane * places.size() + i];
    if (std::ranges::count(spectrum, 0.0F) == planes_) continue;
    used.push_back(places[i]);
    spectra.push_back(spectrum);
    if (!settings_.multiscale.enabled) continue;
    std::vector<float>& total = taken_[{scale.profile.scale, places[i].y, places[i].x}];
    total.resize(planes_);
    std::ranges::transform(total, spectrum, total.begin(), std::plus());
  }
  std::vector<float> fluxes;
  for (int plane = 0; plane < planes_; ++plane) {
    for (const std::vector<float>& one : spectra) fluxes.push_back(one[plane]);
  }
  workspace_.move_to_models(scale, used, fluxes);
  for (Candidate& candidate : candidates_) candidate.fresh = false;
}

}  // namespace uvsplat::minor
