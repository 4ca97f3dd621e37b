#include "jobs/predict/apparent_models.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "engine/core/celestial.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/fits/fits_flux.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

bool is_there(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

EffectOptions without_nones(EffectOptions effects) {
  if (lower_case(effects.primary_beam.model) == "none") effects.primary_beam.model.clear();
  if (lower_case(effects.aterms.string()) == "none") effects.aterms.clear();
  return effects;
}

/// What an apparent model records, but for what is given.
EffectOptions effects_of(const std::filesystem::path& model, EffectOptions given) {
  const std::optional<EffectOptions> recorded = read_effect_cards(model);
  if (!recorded) {
    if (given.any()) return given;
    reject_input(model,
                 "shows the sky times a beam (APPARENT = T), but does not say which; add the "
                 "options for beams and screens that its HISTORY shows, such as --primary-beam "
                 "airy or auto, one of which a mosaic has by default");
  }
  const auto check_there = [&](const std::filesystem::path& path, std::string_view option) {
    if (path.empty() || is_there(path)) return;
    reject_input(model, fmt::format("was made with {0} {1}, which is not there; give {0} with the "
                                    "file's present name, or {0} none to do without it",
                                    option, path.string()));
  };
  if (given.primary_beam == BeamOptions()) {
    given.primary_beam = recorded->primary_beam;
    if (names_beam_file(given.primary_beam.model))
      check_there(given.primary_beam.model, "--primary-beam");
  }
  if (given.aterms.empty()) {
    given.aterms = recorded->aterms;
    check_there(given.aterms, "--aterms");
  }
  if (given.beam_limit == EffectOptions().beam_limit) given.beam_limit = recorded->beam_limit;
  return given;
}

std::filesystem::path beam_image_beside(const std::filesystem::path& model, bool is_term) {
  constexpr std::string_view role = "-model.fits";
  std::string name = model.filename().string();
  const std::size_t end = name.rfind(role);
  if (end != std::string::npos) {
    // Taylor terms share one.
    const std::size_t start = is_term ? std::min(name.rfind("-tt", end), end) : end;
    name.replace(start, end + role.size() - start, "-beam.fits");
    if (is_there(model.parent_path() / name)) return model.parent_path() / name;
    const auto as_wsclean = model.parent_path() / std::string(name).insert(start + 5, "-0");
    if (is_there(as_wsclean)) return as_wsclean;
  }
  reject_input(model, fmt::format("shows the sky times a beam image (APPARENT = T), and {} is not "
                                  "beside it; name that file with --model-beam",
                                  end == std::string::npos ? "its run's NAME-beam.fits" : name));
}

bool has_same_pixels(const FitsPlanes& a, const FitsPlanes& b) {
  const ImageGeometry& geometry = a.geometry;
  if (!a.sky || !b.sky || geometry.width != b.geometry.width ||
      geometry.height != b.geometry.height) {
    return false;
  }
  constexpr double tolerance_pixels = 0.01;
  const SkyMap other = b.sky->in_frame_of(a.sky->reference());
  const double x = geometry.centre_x();
  const double y = geometry.centre_y();
  return std::ranges::all_of(
      std::array{Point{x, y}, Point{x / 2, y}, Point{x, y / 2}}, [&](Point pixel) {
        const auto first = a.sky->direction_at(pixel);
        const auto second = other.direction_at(pixel);
        if (!first || !second) return !first && !second;
        return separation_rad(*first, *second) <= tolerance_pixels * geometry.scale_rad;
      });
}

void check_beam_image(const FitsPlanes& model, const std::filesystem::path& path) {
  const FitsPlanes beam = read_fits_planes(path);
  if (beam.unit.empty() && has_same_pixels(model, beam) &&
      std::ranges::equal(model.planes, beam.planes, {}, &FitsPlane::product, &FitsPlane::product)) {
    return;
  }
  reject_input(path, fmt::format("is not the beam image of {}, which has the same pixels and "
                                 "planes, and no BUNIT; name that with --model-beam",
                                 model.path.string()));
}

}  // namespace

ApparentModels::ApparentModels(const ModelPlanes& model, const PredictOptions& options,
                               const RunContext& context)
    : effects_(without_nones(options.effects)) {
  std::map<std::filesystem::path, std::filesystem::path> named;
  for (const ModelFile& given : options.models) named[given.path] = given.beam;
  for (std::size_t i = 0; i < model.files.size(); ++i) {
    const FitsPlanes& file = model.files[i];
    const std::filesystem::path& beam = named.at(file.path);
    if (!file.apparent) {
      if (beam.empty()) continue;
      reject_input(file.path,
                   "holds true fluxes, since it lacks APPARENT = T; leave out --model-beam");
    }
    check_finished(file);
    if (const auto recorded = read_effect_cards(file.path); recorded && recorded->facets.any()) {
      // WSClean predicts such a model as it stands.
      if (options.wsclean_model) {
        if (i == 0 && !options.effects.facets.has_gains()) {
          context.warning(fmt::format(
              "{} shows the sky through the gains of facets, and is predicted without them; give "
              "the facet options of the run that made it",
              file.path.string()));
        }
        continue;
      }
      reject_input(file.path,
                   "shows the sky through the gains of facets (APPARENT = T); give its run's "
                   "NAME-model-fpb.fits, with the same options for facets");
    }
    const EffectOptions own = without_nones(effects_of(file.path, options.effects));
    if (!beam_images_.empty() && own != effects_) {
      reject_input(file.path,
                   fmt::format("was made with other beams or screens than {}; predict them apart",
                               model.files[beam_images_.begin()->first].path.string()));
    }
    effects_ = own;
    beam_images_[i] =
        beam.empty() ? beam_image_beside(file.path, file.planes.front().term.has_value()) : beam;
    check_beam_image(file, beam_images_[i]);
    // A later run under the same name may keep the model, and replace its beam image.
    if (!beam.empty() || imaged_alike(file.path, beam_images_[i])) continue;
    reject_input(beam_images_[i],
                 fmt::format("was made with other weights or beams than {}; name that model's own "
                             "beam image with --model-beam, or this one if it is near enough",
                             file.path.string()));
  }
}

void ApparentModels::correct(const ModelPlane& plane, HostImage& image) {
  const auto found = beam_images_.find(plane.file);
  if (found == beam_images_.end()) return;
  if (!reader_ || reader_->path() != found->second) reader_.emplace(found->second);
  const HostImage beam = reader_->read(plane.plane);
  if (beam.pixels.size() != image.pixels.size())
    reject_input(found->second, "changed while it was read; predict again");
  for (std::size_t i = 0; i < image.pixels.size(); ++i)
    image.pixels[i] /= std::max(beam.pixels[i], static_cast<float>(effects_.beam_limit));
}

}  // namespace uvsplat
