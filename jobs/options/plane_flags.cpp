#include "jobs/options/imaging_flags.hpp"

namespace uvsplat {

FlagGroup plane_flags(PlaneOptions& planes, std::vector<Product>& products) {
  return {"Polarisation, frequency and time",
          {{"pol", "LIST", "Any of I, Q, U, V, or correlations such as XX,YY (default: I)",
            store(products, parse_products, format_products)},
           {"channels-out", "N", "Images across the band, beside their mean",
            store(planes.channels_out, to_count, number_text)},
           {"intervals-out", "N", "Images across the time steps",
            store(planes.intervals_out, to_count, number_text)},
           {"join-polarizations", "", "Seek peaks in all products together",
            turn_on(planes.join_polarizations)},
           {"join-channels", "", "Seek peaks in the mean of the channels",
            turn_on(planes.join_channels)},
           {"fit-spectral-pol", "TERMS", "Hold joined channels to a polynomial",
            store(planes.spectral_terms, to_count, number_text)},
           {"nterms", "N", "Clean the band as so many Taylor terms, for a spectral index",
            store(planes.nterms, to_count, number_text)},
           {"mf-weighting", "", "Weight channels by their joint density (default: if joined)",
            choose(planes.mf_weighting, true)},
           {"no-mf-weighting", "", "Weight each channel by its own",
            choose(planes.mf_weighting, false)}}};
}

}  // namespace uvsplat
