#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/samples/samples.hpp"

// Random samples, and the direct sums in plain double precision that the gridders must match.

namespace uvsplat::test {

struct RandomSamples {
  int rows = 100;
  int channels = 3;
  double max_u = 1;  ///< In wavelengths, as are the next two.
  double max_v = 1;
  double max_w = 0;
  std::uint32_t seed = 1;
};

/// Noise with uneven weights, spread evenly within the limits. About one sample in ten is dropped.
SampleChunk random_samples(const RandomSamples& shape);

/// One channel with a wavelength of a metre, unit weights and random values.
SampleChunk samples_at(const std::vector<Uvw>& places);

/// The same rows, in chunks of at most `rows`.
SampleSet in_chunks(const SampleChunk& whole, std::size_t rows);

struct Pixel {
  int x = 0;
  int y = 0;
};

/// All the pixels of a small image, or a seeded few with the corners and the centre of a large one.
std::vector<Pixel> pixels_to_check(const ImageGeometry& geometry);

double direct_dirty(const SampleSet& samples, const ImageGeometry& geometry, Pixel pixel);
/// Relative L2 error over pixels_to_check.
double dirty_error(const HostImage& image, const SampleSet& samples);
/// Relative L2 error over the kept samples.
double prediction_error(const std::vector<BulkVector<Complex>>& prediction, const HostImage& model,
                        const SampleSet& samples);

}  // namespace uvsplat::test
