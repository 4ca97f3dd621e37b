#include "viewer/project/archived_edits.hpp"

#include <numeric>

#include "engine/formats/gains/h5parm.hpp"

namespace uvsplat::viewer {
namespace {

void transfer_polygon(const Archive& io, Polygon& polygon) {
  std::vector<std::array<double, 2>> pairs;
  for (const auto [x, y] : polygon.corners()) pairs.push_back({x, y});
  io.value(pairs);
  io.check(pairs.size() >= 3, "the number of corners");
  std::vector<Point> corners(pairs.size());
  std::ranges::transform(pairs, corners.begin(),
                         [](const auto& pair) { return Point{pair[0], pair[1]}; });
  polygon = Polygon(std::move(corners));
}

void transfer_shape(const Archive& io, live::SkyShape& shape) {
  io["kind"].choice(shape.kind, {"box", "ellipse", "polygon"});
  io["erases"].value(shape.erases);
  transfer_polygon(io["corners"], shape.outline);
}

void transfer_geometry(const Archive& io, ImageGeometry& geometry) {
  io["width"].value(geometry.width);
  io["height"].value(geometry.height);
  io["scale_rad"].value(geometry.scale_rad);
  io.check(std::min(geometry.width, geometry.height) > 0 &&
               std::max(geometry.width, geometry.height) <= max_image_side &&
               geometry.scale_rad > 0,
           "an image's size");
}

/// As the lengths of runs outside and inside it, in turn.
void transfer_mask(const Archive& io, HostImage& mask) {
  transfer_geometry(io, mask.geometry);
  std::vector<std::uint32_t> runs{0};
  for (const float pixel : mask.pixels) {
    if ((pixel != 0) != (runs.size() % 2 == 0)) runs.push_back(0);
    ++runs.back();
  }
  io["runs"].value(runs);
  io.check(std::accumulate(runs.begin(), runs.end(), std::size_t{0}) == mask.geometry.pixels(),
           "a mask's size");
  mask.pixels.clear();
  for (std::size_t i = 0; i < runs.size(); ++i)
    mask.pixels.insert(mask.pixels.end(), runs[i], static_cast<float>(i % 2));
}

void transfer_cycle(const Archive& io, CycleRecord& record) {
  io["cycle"].value(record.cycle);
  io["components"].value(record.components);
  io["peak_jy"].number(record.peak_jy);
  io["rms_jy"].number(record.rms_jy);
  io["noise_jy"].number(record.noise_jy);
  io["model_flux_jy"].number(record.model_flux_jy);
}

void transfer_progress(const Archive& io, CleanProgress& progress) {
  io["cycles"].list(progress.history, transfer_cycle);
  transfer_cycle(io["last"], progress.current);
  std::string stop(progress.stop ? report_key(*progress.stop) : "");
  io["stop"].value(stop);
  for (int i = 0; i <= static_cast<int>(CleanStop::negative); ++i) {
    if (report_key(static_cast<CleanStop>(i)) == stop) progress.stop = static_cast<CleanStop>(i);
  }
}

void transfer_model(const Archive& io, live::Model& model) {
  const ImageGeometry& geometry = model.pixels.geometry;
  transfer_geometry(io, model.pixels.geometry);
  transfer_progress(io["progress"], model.progress);
  std::vector<std::pair<PlaneId, HeldModels::Plane>> planes(model.pixels.planes.begin(),
                                                            model.pixels.planes.end());
  io["planes"].list(planes, [&](const Archive& one, auto& plane) {
    transfer_id(one, plane.first);
    one["frequency_hz"].value(plane.second.frequency_hz);
    one["pixels"].list(plane.second.pixels, [&](const Archive& cell, PixelValue& pixel) {
      std::tuple parts(pixel.x, pixel.y, pixel.value);
      cell.value(parts);
      std::tie(pixel.x, pixel.y, pixel.value) = parts;
      cell.check(pixel.x >= 0 && pixel.x < geometry.width && pixel.y >= 0 &&
                     pixel.y < geometry.height && std::isfinite(pixel.value),
                 "a pixel of the model");
    });
  });
  model.pixels.planes = {planes.begin(), planes.end()};
}

void transfer_component(const Archive& io, DifmapComponent& component) {
  io["values"].value(component.values);
  io["varies"].value(component.varies);
  io["is_gaussian"].value(component.is_gaussian);
  io["reference_hz"].value(component.reference_hz);
}

void transfer_spans(const Archive& io, std::vector<BaselineSpan>& spans) {
  io.list(spans, [](const Archive& one, BaselineSpan& span) {
    one["a"].value(span.antenna1);
    one["b"].value(span.antenna2);
    one["from"].number(span.start_s, -INFINITY);
    one["to"].number(span.end_s, INFINITY);
    one["low"].number(span.low_hz, 0);
    one["high"].number(span.high_hz, INFINITY);
    one.check(std::min(span.antenna1, span.antenna2) >= any_antenna && span.start_s <= span.end_s,
              "a flag");
  });
}

void transfer_table(const Archive& io, SolutionTable& table) {
  io["kind"].choice(table.kind, {"amplitude", "phase", "tec", "clock"});
  io["name"].text(table.name);
  io["times_s"].value(table.times_s);
  io["frequencies_hz"].value(table.frequencies_hz);
  io["antennas"].list(table.antennas,
                      [](const Archive& one, std::string& name) { one.text(name); });
  io["hands"].value(table.hands);
  io["values"].list(table.values, [](const Archive& one, double& value) { one.number(value); });
  io.check(
      (table.hands == 1 || table.hands == 2) && std::ranges::is_sorted(table.times_s) &&
          std::ranges::is_sorted(table.frequencies_hz) &&
          table.values.size() == table.index(std::max<std::size_t>(table.times_s.size(), 1), 0, 0),
      "a table of gains");
}

}  // namespace

void transfer_id(const Archive& io, PlaneId& id) {
  io["interval"].value(id.interval);
  io["channel"].value(id.channel);
  io["product"].value(id.product);
  io["term"].value(id.term);
  io.check(id.term >= 0 && id.term <= max_taylor_terms, "a Taylor term");
}

void transfer_edits(const Archive& io, live::FieldEdits& edits) {
  const live::SkyShape blank{Polygon(std::vector<Point>(1))};
  io["mask_shapes"].list(edits.mask.shapes, transfer_shape, blank);
  io["mask_pixels"].shared(edits.mask.file, transfer_mask);
  io["model"].shared(edits.start, transfer_model);
  io["model_is_final"].value(edits.start_is_final);
  io["components"].list(edits.components, transfer_component);
  io["regions"].list(edits.regions, transfer_shape, blank);
}

void transfer_flags(const Archive& io, Exclusions& flags) {
  io["uv"].list(flags.uv, transfer_polygon, Polygon(std::vector<Point>(1)));
  io["amplitude"].list(flags.amplitude, transfer_polygon, Polygon(std::vector<Point>(1)));
  transfer_spans(io["spans"], flags.baselines);
  io["selections"].list(flags.selections, [](const Archive& one, SpanList& spans) {
    one.shared(spans, transfer_spans);
    one.check(spans != nullptr, "a selection");
  });
}

void transfer_gains(const Archive& io, GainSelection& gains) {
  gains = {.solved = load_gains(gains)};
  io.shared(gains.solved, [](const Archive& all, GainSolutions& solutions) {
    solutions.origin = "the project's gains";
    all.list(solutions.tables, transfer_table);
    all.check(!solutions.tables.empty(), "the number of gain tables");
  });
}

}  // namespace uvsplat::viewer
