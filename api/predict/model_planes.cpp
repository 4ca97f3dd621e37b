#include "api/predict/model_planes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "engine/io/input_file.hpp"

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

void add_planes(const ModelFile& given, ModelPlanes& model) {
  const FitsPlanes& file = model.files.emplace_back(read_fits_planes(given.path));
  const bool one_product = std::ranges::count(file.planes, file.planes.front().product,
                                              &FitsPlane::product) == std::ssize(file.planes);
  const std::size_t before = model.planes.size();
  int channel = 0;
  for (FitsPlane plane : file.planes) {
    if (given.product && !one_product && plane.product != *given.product) continue;
    if (given.cube_channel && channel++ != *given.cube_channel) continue;
    plane.product = given.product.value_or(plane.product);
    if (given.term) plane.term = given.term;
    ModelPlane& added = model.planes.emplace_back(ModelPlane{model.files.size() - 1, plane});
    added.channels = given.channels.value_or(added.channels);
    added.steps = given.interval.value_or(added.steps);
  }
  if (given.product && model.planes.size() == before) {
    reject_input(given.path,
                 fmt::format("has no plane of {}; name a model that has", name_of(*given.product)));
  }
}

/// Whether only their frequencies and terms tell which samples each is for.
bool are_rivals(const ModelPlane& a, const ModelPlane& b) {
  return a.plane.product == b.plane.product && a.channels == b.channels && a.steps == b.steps;
}

bool is_band_average(const FitsPlanes& file) {
  return file.path.filename().string().find("-MFS-") != std::string::npos;
}

void check_pair(const ModelPlanes& model, const ModelPlane& a, const ModelPlane& b) {
  const FitsPlanes& file = model.files[b.file];
  const FitsPlanes& other = model.files[a.file];
  const std::string_view name_a = name_of(a.plane.product);
  const std::string_view name_b = name_of(b.plane.product);
  if (is_stokes(a.plane.product) != is_stokes(b.plane.product)) {
    reject_input(file.path, fmt::format("holds {}, but {} holds {}; give either Stokes parameters "
                                        "or correlations",
                                        name_b, other.path.string(), name_a));
  }
  if (name_a != name_b || a.term() != b.term() || overlap(a.channels, b.channels).empty() ||
      overlap(a.steps, b.steps).empty()) {
    return;
  }
  // A wildcard easily brings the average in, which would then serve the middle channels.
  if (is_band_average(file) != is_band_average(other)) {
    reject_input((is_band_average(file) ? file : other).path,
                 "is an average of other models that are named; give either it or them");
  }
  if (are_rivals(a, b) && a.plane.frequency_hz && b.plane.frequency_hz &&
      a.plane.frequency_hz != b.plane.frequency_hz) {
    return;
  }
  reject_input(file.path,
               fmt::format("is a second model of {} for the same channels as {}; give one, or tell "
                           "them apart by FREQ, STOKES or TAYTERM in their headers",
                           name_b, other.path.string()));
}

void check_term(const ModelPlanes& model, const ModelPlane& plane) {
  if (plane.term() == 0) return;
  const std::filesystem::path& path = model.files[plane.file].path;
  if (!(plane.plane.frequency_hz > 0)) {
    reject_input(path,
                 "is a Taylor term with no reference frequency; give that as the CRVAL of a FREQ "
                 "axis");
  }
  const auto precedes = [&](const ModelPlane& other) {
    return are_rivals(plane, other) && other.term() == plane.term() - 1 &&
           other.plane.frequency_hz == plane.plane.frequency_hz;
  };
  if (std::ranges::any_of(model.planes, precedes)) return;
  reject_input(path, fmt::format("is Taylor term {}, but no model is term {} about the same "
                                 "frequency; name every term from 0",
                                 plane.term(), plane.term() - 1));
}

/// YX for a part of XY, and the reverse; otherwise empty.
std::string_view other_hand(Product product) {
  if (name_of(product).starts_with("XY")) return "YX";
  return name_of(product).starts_with("YX") ? "XY" : "";
}

void share_out_hands(ModelPlane& a, ModelPlane& b) {
  if (name_of(a.plane.product).substr(0, 2) == other_hand(b.plane.product))
    a.mirrored = b.mirrored = false;
}

void share_out_frequencies(ModelPlane& a, ModelPlane& b) {
  if (!are_rivals(a, b) || !a.plane.frequency_hz || !b.plane.frequency_hz) return;
  const double a_hz = *a.plane.frequency_hz;
  const double b_hz = *b.plane.frequency_hz;
  if (a_hz == b_hz) return;
  ModelPlane& lower = a_hz < b_hz ? a : b;
  ModelPlane& upper = a_hz < b_hz ? b : a;
  lower.highest_hz = std::min(lower.highest_hz, (a_hz + b_hz) / 2);
  upper.lowest_hz = std::max(upper.lowest_hz, (a_hz + b_hz) / 2);
}

}  // namespace

bool ModelPlane::serves(const Channel& channel) const {
  return (!filter || filter->keeps(channel)) && channel.frequency_hz() > lowest_hz &&
         channel.frequency_hz() <= highest_hz;
}

double ModelPlane::factor(double frequency_hz) const {
  return std::pow(frequency_hz / plane.frequency_hz.value_or(frequency_hz) - 1, term());
}

ModelPlanes list_model_planes(const std::vector<ModelFile>& models) {
  ModelPlanes model;
  for (const ModelFile& given : models) add_planes(given, model);
  for (std::size_t i = 0; i < model.planes.size(); ++i) {
    check_term(model, model.planes[i]);
    for (std::size_t j = 0; j < i; ++j) {
      check_pair(model, model.planes[j], model.planes[i]);
      share_out_hands(model.planes[j], model.planes[i]);
      share_out_frequencies(model.planes[j], model.planes[i]);
    }
  }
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
