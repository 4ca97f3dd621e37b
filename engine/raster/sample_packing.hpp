#pragma once

#include <span>
#include <vector>

#include "engine/raster/sprite_layout.hpp"

namespace uvsplat::raster {

/// A sample as the sprites read it; raster.h gives the bits.
struct Record {
  std::uint32_t along_v;
  std::uint32_t along_u;
  float real;
  float imag;
};

/// A sample as select.comp reads it.
struct Measured {
  float datum_real;
  float datum_imag;
  float one_real;
  float one_imag;
};

struct PackingSource {
  const SampleSet& samples;
  const std::vector<std::vector<double>>& inverse_wavelengths;  ///< Of each chunk.
  const SpriteLayout& layout;
  double n_centre;
  double weight_scale;
};

struct PackingTarget {
  Record* records;
  std::uint32_t* addresses;
  Measured* measured;
};

/// Writes the runs' samples one after another: split once from doubles into a bin and a place in
/// it, weighted, and turned to the centre of the w-screens.
void pack_samples(const PackingSource& source, std::span<const ChannelRun> runs,
                  PackingTarget target);

/// The same for the values alone, where the records are there already.
void pack_values(const PackingSource& source, std::span<const ChannelRun> runs, Measured* target);

/// Undoes that for the runs' predicted `values`, and lays them out as each chunk's are.
void unpack_prediction(const PackingSource& source, std::span<const ChannelRun> runs,
                       const Complex* values, ChunkValues& result);

/// Writes the Taylor weight of each of the runs' samples.
void pack_taylor_weights(const SampleSet& samples, std::span<const ChannelRun> runs,
                         double reference_hz, float* target);

/// One run of select.comp.
struct SelectStep {
  glsl::SelectParameters parameters;  ///< All but `count` and `bare`.
  const ValueArray* prediction = nullptr;
  bool is_term = false;
};

/// What works out one product's values: one step for data, ones or a residual, and otherwise one
/// for each term.
std::vector<SelectStep> select_steps(const Values& values);

}  // namespace uvsplat::raster
