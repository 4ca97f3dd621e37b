#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "engine/calibration/gain_lookup.hpp"
#include "engine/core/run_context.hpp"
#include "engine/sky/facets/facet_options.hpp"

namespace uvsplat {

/// The solutions of each facet: those of the nearest direction in each input's H5parm.
class FacetGains {
 public:
  /// Throws InputError where the files do not suit the facets or the stations, and warns of
  /// stations that they lack.
  FacetGains(const FacetOptions& options, std::span<const SkyDirection> facets,
             const Instrument& instrument, const RunContext& context);

  const GainLookup& of(std::size_t input, std::size_t facet) const {
    return *lookups_.at(input)[facet];
  }
  /// 1 for a scalar, 2 for a diagonal matrix, and 4 for a full one.
  int elements() const { return elements_; }

 private:
  std::vector<std::vector<std::shared_ptr<const GainLookup>>> lookups_;
  int elements_ = 1;
};

/// How much of some samples lies at times or frequencies for which there are no solutions.
class GainCoverage {
 public:
  void add(const FacetGains& gains, const SampleSet& samples);
  /// Throws InputError if that is all of some input, and warns if it is part.
  void report(const RunContext& context) const;

 private:
  struct Tally {
    const GainLookup* lookup = nullptr;
    std::size_t covered = 0;
    std::size_t missed = 0;
    /// The lowest and the highest of those missed.
    std::array<double, 2> times_s{HUGE_VAL, -HUGE_VAL};
    std::array<double, 2> frequencies_hz{HUGE_VAL, -HUGE_VAL};

    void miss(double time_s, double hz);
  };

  std::map<std::size_t, Tally> inputs_;
};

}  // namespace uvsplat
