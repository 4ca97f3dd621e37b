#include "jobs/render/render.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <valarray>

#include <fmt/core.h>

#include "engine/clean/restore.hpp"
#include "engine/clean/spectral_fit.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "engine/formats/fits/fits_flux.hpp"
#include "engine/formats/fits/fits_image.hpp"
#include "engine/formats/fits/fits_planes.hpp"
#include "engine/formats/fits/fits_rewrite.hpp"
#include "engine/formats/fits/sky_regrid.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/sky/component_model.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/predict/model_checks.hpp"
#include "jobs/render/painting.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

constexpr double same_place_pixels = 0.01;

void check_apart_from(const std::vector<fs::path>& outputs, std::vector<fs::path> inputs) {
  ImagingOptions read;
  read.data.inputs = std::move(inputs);
  check_outputs(outputs, read);
}

/// Those of the image's hemisphere, with their offsets from the grid's reference.
std::vector<ModelComponent> components_about(const fs::path& path, const SkyDirection& centre,
                                             double frequency_hz, const RunContext& context) {
  std::vector<ModelComponent> components = read_components(path, context);
  const FrameConversion from_j2000({}, centre);
  std::erase_if(components, [&](const ModelComponent& component) {
    return component.direction && cosines_of(from_j2000(*component.direction), centre).n <= 0;
  });
  place_components(components, centre, frequency_hz, path.string());
  return components;
}

Point place_on(const UprightGrid& grid, const ModelComponent& component) {
  return {grid.reference.x - component.l / grid.geometry.scale_rad,
          grid.reference.y + component.m / grid.geometry.scale_rad};
}

/// The middles of equal parts of a band, as ν/ν₀ − 1.
std::valarray<double> band_places(double relative_width) {
  constexpr int parts = 256;
  std::valarray<double> places(parts);
  for (int i = 0; i < parts; ++i) places[i] = relative_width * ((i + 0.5) / parts - 0.5);
  return places;
}

std::vector<double> spectrum_of(const ModelComponent& component, double frequency_hz,
                                const std::valarray<double>& places, int stokes = 0) {
  std::vector<double> fluxes_jy;
  for (const double place : places)
    fluxes_jy.push_back(component.stokes_at(frequency_hz * (1 + place)).at(stokes));
  return fluxes_jy;
}

bool is_power_law(const ModelComponent& component) {
  return component.spectral_index != 0 || !component.curvature.empty();
}

void add_components(const RestoreRequest& request, const FitsPlane& plane, const UprightGrid& grid,
                    const Beam& beam, HostImage& image, const RunContext& context) {
  if (!is_stokes(plane.product)) {
    reject_input(request.residual,
                 fmt::format("holds {}, and a list has Stokes parameters; restore a model image",
                             name_of(plane.product)));
  }
  const double hz = plane.frequency_hz.value_or(0);
  const double width = hz > 0 ? (plane.band.high_hz - plane.band.low_hz) / hz : 0;
  const std::valarray<double> places = band_places(std::min(width, 2.0));
  std::vector<PaintedSource> sources;
  for (const ModelComponent& component :
       components_about(request.model, grid.centre, hz, context)) {
    if (hz <= 0 && (is_power_law(component) || !component.polynomial.empty()))
      reject_input(request.residual, "has no frequency for the list's spectra; add a FREQ axis");
    const std::vector<double> fluxes_jy =
        spectrum_of(component, hz, places, static_cast<int>(plane.product));
    const double mean_jy =
        std::reduce(fluxes_jy.begin(), fluxes_jy.end()) / static_cast<double>(fluxes_jy.size());
    sources.push_back({place_on(grid, component), mean_jy, component.shape});
  }
  context.notice("Restoring " + counted(sources.size(), "component"));
  paint_restored(sources, beam, image);
}

HostImage model_on(const fs::path& path, const UprightGrid& grid) {
  const FitsPlaneReader file(path);
  const FitsPlanes listed = file.list();
  if (listed.geometry.width != grid.geometry.width ||
      listed.geometry.height != grid.geometry.height ||
      misfit_pixels(model_map(listed, grid.centre), grid) > same_place_pixels)
    reject_input(path, "its pixels are not the residual's; give the model of that image");
  HostImage model = read_fluxes(file, file.only_plane());
  model.geometry = grid.geometry;
  return model;
}

/// A polynomial in ν/ν₀ − 1, about another ν₀.
std::vector<double> moved_polynomial(const ModelComponent& component, double frequency_hz) {
  const double ratio = frequency_hz / component.reference_hz;
  std::vector<double> old{component.flux_jy};
  old.insert(old.end(), component.polynomial.begin(), component.polynomial.end());
  // Horner's rule, in the old variable ratio · x + ratio − 1.
  std::vector<double> terms(old.size());
  for (std::size_t power = old.size(); power-- > 0;) {
    for (std::size_t i = terms.size(); i-- > 0;)
      terms[i] = terms[i] * (ratio - 1) + (i > 0 ? terms[i - 1] * ratio : old[power]);
  }
  return terms;
}

void validate(const DrawRequest& request) {
  const auto [width, height, scale_rad] = request.geometry;
  require(width > 0 && scale_rad > 0,
          "drawing needs a size and a scale, such as --size 1024 --scale 2asec");
  require(std::max(width, height) <= max_image_side,
          fmt::format("--size must be from 1 to {} pixels", max_image_side));
  require(request.centre || !request.data.empty(),
          "drawing needs a centre; give --draw-centre, or data that have a phase centre");
  require(request.bandwidth_hz > 0 && request.bandwidth_hz < 2 * request.frequency_hz,
          "drawing needs the middle and the width of a band above 0 Hz, such as --draw-frequencies "
          "150MHz 48MHz");
  require(request.terms <= 16, "--draw-spectral-terms must be from 1 to 16");
  require(request.window >= 4, "--sinc-window-size must be at least 4 pixels, such as 127");
  const auto bytes = static_cast<double>(sizeof(float) * request.geometry.pixels());
  if (bytes > static_cast<double>(host_memory_bytes()))
    throw ResourceError(
        fmt::format("the image needs {} of memory; use a smaller --size", format_bytes(bytes)));
}

Observation drawn_observation(const DrawRequest& request) {
  Observation observation{.centre_frequency_hz = request.frequency_hz,
                          .bandwidth_hz = request.bandwidth_hz};
  const Selection selection{.field = request.field, .ignore_calibration_tables = true};
  observation.phase_centre =
      request.centre
          ? *request.centre
          : in_j2000(open_source({request.data}, selection, {})->observation().phase_centre);
  return observation;
}

/// Leaves out those beyond the image: the ripples of a sinc would stand for no source.
std::vector<ModelComponent> components_to_draw(const DrawRequest& request, const UprightGrid& grid,
                                               const RunContext& context) {
  std::vector<ModelComponent> components =
      components_about(request.model, grid.centre, request.frequency_hz, context);
  const ImageGeometry& geometry = grid.geometry;
  const std::size_t outside = std::erase_if(components, [&](const ModelComponent& component) {
    const double margin = 0.5 + 2 * component.shape.major_rad / geometry.scale_rad;
    return !Bounds{{-margin, -margin}, {geometry.width - 1 + margin, geometry.height - 1 + margin}}
                .contains(place_on(grid, component));
  });
  if (outside > 0)
    context.warning(fmt::format("{} beyond the image: left out", counted(outside, "component")));
  if (std::ranges::any_of(components, &ModelComponent::polarised))
    context.warning("Only Stokes I is drawn; 'uvsplat predict' takes the whole list");
  context.notice("Drawing " + counted(components.size(), "component"));
  return components;
}

}  // namespace

void run_restore(const RestoreRequest& request, const RunContext& context) {
  require(!request.model.empty() && !request.output.empty(),
          "restoring needs a model and an output, like --model sources.txt --output image.fits");
  check_apart_from({request.output}, {request.residual, request.model});
  const FitsPlaneReader file(request.residual);
  const FitsPlane plane = file.only_plane();
  const std::optional<SkyMap>& sky = file.grid().sky;
  if (!sky || misfit_pixels(*sky, own_grid(*sky, file.grid().geometry)) > same_place_pixels) {
    reject_input(
        request.residual,
        "is not a grid of square pixels in RA---SIN and DEC--SIN, with north up; regrid it");
  }
  const std::optional<Beam> beam = request.beam ? request.beam : file.beam();
  if (!beam || !(beam->minor_rad > 0))
    reject_input(request.residual, "has no BMAJ and BMIN; give --beam-size or --beam-shape");
  const UprightGrid grid = own_grid(*sky, file.grid().geometry);
  HostImage image = file.read_as_stored(plane);
  if (holds_components(request.model)) {
    add_components(request, plane, grid, *beam, image, context);
  } else {
    image = restore(model_on(request.model, grid), std::move(image), *beam);
  }
  context.check_stop();
  rewrite_fits_image(request.residual, request.output, image, *beam, request.command_line);
}

std::vector<fs::path> run_draw(const DrawRequest& request, const RunContext& context) {
  validate(request);
  const std::string prefix = request.name.empty() ? default_prefix(request.model) : request.name;
  std::vector<fs::path> outputs(request.terms);
  for (int term = 0; term < request.terms; ++term)
    outputs[term] = fmt::format("{}-term-{}.fits", prefix, term);
  check_apart_from(outputs, {request.model, request.data});
  ImageHeader header{.observation = drawn_observation(request),
                     .unit = "JY/PIXEL",
                     .history = {request.command_line}};
  const UprightGrid grid{request.geometry, header.observation.phase_centre};

  const std::valarray<double> places = band_places(request.bandwidth_hz / request.frequency_hz);
  const PolynomialFit fit(places, std::vector(places.size(), 1.0), request.terms);
  std::vector<PaintedSource> sources;
  std::vector<std::vector<double>> terms;
  for (const ModelComponent& component : components_to_draw(request, grid, context)) {
    sources.push_back({place_on(grid, component), 0, component.shape});
    terms.push_back(is_power_law(component)
                        ? fit.coefficients(spectrum_of(component, request.frequency_hz, places))
                        : moved_polynomial(component, request.frequency_hz));
    terms.back().resize(request.terms);
  }
  for (int term = 0; term < request.terms; ++term) {
    context.check_stop();
    for (std::size_t i = 0; i < sources.size(); ++i) sources[i].flux_jy = terms[i][term];
    HostImage image(request.geometry);
    paint_band_limited(sources, request.window, image);
    header.term = term;
    write_fits_image(outputs[term], image, header);
  }
  return outputs;
}

}  // namespace uvsplat
