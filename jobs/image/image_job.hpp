#pragma once

#include "jobs/image/image_outputs.hpp"
#include "jobs/image/imaging_report.hpp"
#include "jobs/image/ranks/division.hpp"

namespace uvsplat {

/// Reads, weights, images, cleans and writes. Whatever can be refused is refused before gridding.
/// All the team calls it, and only the leader's report is whole.
ImagingReport run_imaging(const ImagingOptions& options, const RunContext& context,
                          const Delivery& delivery = {}, Team& team = alone(),
                          const SourceOpener& opener = {});

class ImagingSession;

/// Writes what a session for exploring now holds, as a run with these options would. It spares
/// `inputs` beside the files that they name.
ImagingReport write_session(ImagingSession& session, const ImagingOptions& options,
                            const std::vector<std::filesystem::path>& inputs,
                            const Delivery& delivery, const RunContext& context);

}  // namespace uvsplat
