#include "jobs/predict/model_planes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

struct Mixture {
  std::string_view correlation;
  std::array<Complex, 4> of_stokes;  ///< I, Q, U and V.
};

constexpr Complex unit_i{0, 1};
constexpr auto mixtures = std::to_array<Mixture>({{"XX", {1, 1, 0, 0}},
                                                  {"YY", {1, -1, 0, 0}},
                                                  {"XY", {0, 0, 1, unit_i}},
                                                  {"YX", {0, 0, 1, -unit_i}},
                                                  {"RR", {1, 0, 0, 1}},
                                                  {"LL", {1, 0, 0, -1}},
                                                  {"RL", {0, 1, unit_i, 0}},
                                                  {"LR", {0, 1, -unit_i, 0}},
                                                  {"I", {1, 0, 0, 0}},
                                                  {"Q", {0, 1, 0, 0}},
                                                  {"U", {0, 0, 1, 0}},
                                                  {"V", {0, 0, 0, 1}}});

/// Planes that only their frequencies and terms tell apart.
using Rivals = std::vector<ModelPlane*>;

void add_planes(const ModelFile& given, std::size_t file_index, ModelPlanes& model) {
  const FitsPlanes& file = model.files[file_index];
  const bool one_product = std::ranges::count(file.planes, file.planes.front().product,
                                              &FitsPlane::product) == std::ssize(file.planes);
  const std::size_t before = model.planes.size();
  int channel = 0;
  for (FitsPlane plane : file.planes) {
    if (given.product && !one_product && plane.product != *given.product) continue;
    if (given.cube_channel && channel++ != *given.cube_channel) continue;
    plane.product = given.product.value_or(plane.product);
    if (given.term) plane.term = given.term;
    ModelPlane& added = model.planes.emplace_back(ModelPlane{file_index, plane});
    added.channels = given.channels.value_or(added.channels);
    added.steps = given.interval.value_or(added.steps);
  }
  if (model.planes.size() > before) return;
  reject_input(given.path, fmt::format("has no plane of {}{}; name a model that has",
                                       name_of(given.product.value_or(file.planes[0].product)),
                                       given.cube_channel ? " for that channel" : ""));
}

bool is_band_average(const FitsPlanes& file) {
  return file.path.filename().string().find("-MFS-") != std::string::npos;
}

void check_one_basis(const ModelPlanes& model) {
  const ModelPlane& first = model.planes.front();
  for (const ModelPlane& other : model.planes) {
    if (is_stokes(other.plane.product) == is_stokes(first.plane.product)) continue;
    reject_input(model.files[other.file].path,
                 fmt::format("holds {}, but {} holds {}; give either Stokes parameters or "
                             "correlations",
                             name_of(other.plane.product), model.files[first.file].path.string(),
                             name_of(first.plane.product)));
  }
}

[[noreturn]] void reject_second(const ModelPlanes& model, const ModelPlane& a,
                                const ModelPlane& b) {
  reject_input(model.files[b.file].path,
               fmt::format("is a second model of {} for the same channels as {}; give one, or tell "
                           "them apart by FREQ, STOKES or TAYTERM in their headers",
                           name_of(b.plane.product), model.files[a.file].path.string()));
}

/// Images of the same channels differ in frequency where their flags or weights differ.
bool same_channels(const FitsPlane& a, const FitsPlane& b) {
  if (!a.frequency_hz || !b.frequency_hz || a.frequency_hz == b.frequency_hz) return true;
  constexpr double tolerance = 1e-6;
  return std::abs(a.band.low_hz - b.band.low_hz) + std::abs(a.band.high_hz - b.band.high_hz) <
         tolerance * std::min(a.band.high_hz - a.band.low_hz, a.band.high_hz);
}

/// They are in order of frequency, and then of term.
void check_rivals(const ModelPlanes& model, const Rivals& rivals) {
  // A wildcard easily brings the average in, which would then serve the middle channels.
  const auto is_average = [&](const ModelPlane* plane) {
    return is_band_average(model.files[plane->file]);
  };
  if (const auto average = std::ranges::find_if(rivals, is_average);
      average != rivals.end() && !std::ranges::all_of(rivals, is_average)) {
    reject_input(model.files[(*average)->file].path,
                 "is an average of other models that are named; give either it or them");
  }
  const ModelPlane* previous = nullptr;
  for (const ModelPlane* plane : rivals) {
    const std::filesystem::path& path = model.files[plane->file].path;
    const int term = plane->term();
    if (term > 0 && !(plane->plane.frequency_hz > 0)) {
      reject_input(path,
                   "is a Taylor term with no reference frequency; give that as the CRVAL of a FREQ "
                   "axis");
    }
    const bool same_frequency =
        previous != nullptr && previous->plane.frequency_hz == plane->plane.frequency_hz;
    if ((same_frequency && previous->term() == term) ||
        (term == 0 && previous != nullptr && same_channels(previous->plane, plane->plane))) {
      reject_second(model, *previous, *plane);
    }
    if (term > 0 && (!same_frequency || previous->term() != term - 1)) {
      reject_input(path, fmt::format("is Taylor term {}, but no model is term {} about the same "
                                     "frequency; name every term from 0",
                                     term, term - 1));
    }
    previous = plane;
  }
}

std::vector<Rivals> find_rivals(ModelPlanes& model) {
  std::map<std::tuple<Product, int, int, int, int>, Rivals> by_samples;
  for (ModelPlane& plane : model.planes) {
    by_samples[{plane.plane.product, plane.channels.begin, plane.channels.end, plane.steps.begin,
                plane.steps.end}]
        .push_back(&plane);
  }
  std::vector<Rivals> groups;
  for (auto& [samples, rivals] : by_samples) {
    std::ranges::stable_sort(rivals, {}, [](const ModelPlane* plane) {
      return std::pair(plane->plane.frequency_hz, plane->term());
    });
    groups.push_back(std::move(rivals));
  }
  return groups;
}

/// The groups are in order of product, and then of their first channel.
void check_apart(const ModelPlanes& model, const std::vector<Rivals>& groups) {
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    const ModelPlane& a = *group->front();
    for (auto later = group + 1; later != groups.end(); ++later) {
      const ModelPlane& b = *later->front();
      if (a.plane.product != b.plane.product || overlap(a.channels, b.channels).empty()) break;
      if (!overlap(a.steps, b.steps).empty()) reject_second(model, a, b);
    }
  }
}

void share_out_frequencies(const Rivals& rivals) {
  const auto planes = std::make_shared<std::vector<FitsPlane>>();
  for (ModelPlane* plane : rivals) {
    if (plane->term() == 0) planes->push_back(plane->plane);
    plane->place = planes->size() - 1;
  }
  if (planes->size() == 1) return;
  for (ModelPlane* plane : rivals) plane->rivals = planes;
}

/// The least of these serves a frequency.
std::array<double, 3> distances_hz(const FitsPlane& plane, double hz) {
  const double own_hz = plane.frequency_hz.value_or(0);
  return {std::max({plane.band.low_hz - hz, hz - plane.band.high_hz, 0.0}), std::abs(hz - own_hz),
          own_hz};
}

/// YX for a part of XY, and the reverse; otherwise empty.
std::string_view other_hand(Product product) {
  if (name_of(product).starts_with("XY")) return "YX";
  return name_of(product).starts_with("YX") ? "XY" : "";
}

void share_out_hands(ModelPlanes& model) {
  std::set<std::string_view> hands;
  for (const ModelPlane& plane : model.planes)
    hands.insert(name_of(plane.plane.product).substr(0, 2));
  for (ModelPlane& plane : model.planes)
    plane.mirrored = !hands.contains(other_hand(plane.plane.product));
}

}  // namespace

bool ModelPlane::serves(double frequency_hz) const {
  if (!rivals) return true;
  const std::vector<FitsPlane>& all = *rivals;
  const auto own = distances_hz(all[place], frequency_hz);
  const auto is_better = [&](const FitsPlane& other) {
    return distances_hz(other, frequency_hz) < own;
  };
  // The neighbours settle it for nearly every plane of a long cube.
  if (place > 0 && is_better(all[place - 1])) return false;
  if (place + 1 < all.size() && is_better(all[place + 1])) return false;
  return std::ranges::none_of(all, is_better);
}

double ModelPlane::factor(double frequency_hz) const {
  return std::pow(frequency_hz / plane.frequency_hz.value_or(frequency_hz) - 1, term());
}

ModelPlanes list_model_planes(const std::vector<ModelFile>& models) {
  ModelPlanes model;
  std::map<std::filesystem::path, std::size_t> indices;
  for (const ModelFile& given : models) {
    const auto [entry, is_new] = indices.emplace(given.path, model.files.size());
    if (is_new) model.files.push_back(read_fits_planes(given.path));
    add_planes(given, entry->second, model);
  }
  check_one_basis(model);
  share_out_hands(model);
  const std::vector<Rivals> groups = find_rivals(model);
  for (const Rivals& rivals : groups) {
    check_rivals(model, rivals);
    share_out_frequencies(rivals);
  }
  check_apart(model, groups);
  return model;
}

Complex ModelPlane::share_in(std::string_view correlation) const {
  const Product product = plane.product;
  if (is_stokes(product)) {
    const auto* found = std::ranges::find(mixtures, correlation, &Mixture::correlation);
    return found == mixtures.end() ? 0 : found->of_stokes.at(static_cast<std::size_t>(product));
  }
  // On the sky, YX is the conjugate of XY. RL and LR are imaged apart, as real images.
  const Complex part = is_imaginary(product) ? unit_i : 1;
  if (correlation == name_of(product).substr(0, 2)) return part;
  return mirrored && correlation == other_hand(product) ? std::conj(part) : 0;
}

}  // namespace uvsplat
