#pragma once

#include <cstddef>
#include <span>

#include "engine/ops/values.hpp"
#include "engine/sky/facets/facets.hpp"

namespace uvsplat {

/// Σ weight · |response|² / Σ weight on each pixel, for the sky of one product. It is summed over
/// these products' samples.
HostImage facet_power(const Facets& facets, std::span<const SampleSet* const> samples,
                      std::span<const Product> products, Product sky);

/// On each pixel, the weighted mean of the Stokes I beam towards its facet's direction.
HostImage facet_mean_beam(const Facets& facets, const SampleSet& samples);

/// Each sample's |response|², as a mean over the image. Its adjoint is a typical PSF.
Values mean_facet_power(const Facets& facets, const SampleSet& samples, Product product, int place);

}  // namespace uvsplat
