#pragma once

#include <exception>
#include <string>

#include "jobs/search/conditioning.hpp"
#include "jobs/search/search.hpp"
#include "jobs/search/search_band.hpp"

namespace uvsplat::search {

/// The start of the names of a candidate's files. Candidates count from 1.
std::string trigger_name(const std::string& prefix, int number);

/// Saves a candidate's summary picture, its cut-out, and the visibilities around it.
class TriggerFiles {
 public:
  /// All but the source must outlive it.
  TriggerFiles(VisibilitySource& source, const SearchBand& band, const SearchOptions& options,
               const RunContext& context);

  /// Under the next free number, since an earlier trigger's files may be all that is left of its
  /// data. A failure waits, so that later candidates are still found.
  void save(const Candidate& candidate, const Ring& ring, StepRange steps);
  void throw_if_any_failed() const;

 private:
  std::string next_name();
  void write(const std::string& name, const Candidate& candidate, const Ring& ring,
             StepRange steps) const;
  void save_visibilities(const std::string& path, const Ring& ring, StepRange steps,
                         IndexRange channels) const;

  const SearchBand& band_;
  const SearchOptions& options_;
  const RunContext& context_;
  Observation observation_;
  Instrument instrument_;
  int number_ = 0;
  std::exception_ptr failure_;
};

}  // namespace uvsplat::search
