#pragma once

#include <string>

#include "api/search/search.hpp"
#include "engine/search/conditioning.hpp"
#include "engine/search/search_band.hpp"

namespace uvsplat::search {

/// The start of the names of a candidate's files. Candidates count from 1.
std::string trigger_name(const std::string& prefix, int number);

/// Saves a candidate's summary picture, its cut-out, and the visibilities around it.
class TriggerFiles {
 public:
  /// All but the source must outlive it.
  TriggerFiles(VisibilitySource& source, const SearchBand& band, const SearchOptions& options,
               const RunContext& context);

  void save(int number, const Candidate& candidate, const Ring& ring, StepRange steps) const;

 private:
  void save_visibilities(const std::string& path, const Ring& ring, StepRange steps,
                         IndexRange channels) const;

  const SearchBand& band_;
  const SearchOptions& options_;
  const RunContext& context_;
  Observation observation_;
  Instrument instrument_;
};

}  // namespace uvsplat::search
