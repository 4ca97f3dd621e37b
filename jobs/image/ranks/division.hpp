#pragma once

#include <functional>

#include "engine/core/run_context.hpp"
#include "engine/core/team.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

/// Gives the samples of a job with one rank, in place of its input files.
using SourceOpener = std::function<std::unique_ptr<VisibilitySource>(const Selection&)>;

/// How a job is divided among a team. Channels that are weighted and cleaned apart go to the ranks
/// in blocks, if there are enough of them. Otherwise each rank takes a share of the rows.
class Division {
 public:
  Division(const PlaneOptions& planes, Team& team);

  Team& team() const { return team_; }
  bool by_channel() const { return by_channel_; }
  /// Those who hold the rows of this rank's slices.
  Team& row_team() const { return by_channel_ ? alone() : team_; }
  /// The output channels that a rank works on.
  IndexRange channels_of(int rank) const;
  /// This rank's samples. Its observation and numbering are those of the whole job.
  std::unique_ptr<VisibilitySource> open(const ImagingOptions& options, const SourceOpener& opener,
                                         const RunContext& context) const;

 private:
  Team& team_;
  int channels_;
  bool by_channel_;
};

/// The options of one rank: the ranks on a host share its memory, and take its GPUs in turn.
ImagingOptions options_of_rank(ImagingOptions options, const Team& team);

}  // namespace uvsplat
