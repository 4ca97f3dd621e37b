#pragma once

#include "jobs/image/imaging_session.hpp"
#include "jobs/report/stage_log.hpp"
#include "viewer/live/snapshot.hpp"

namespace uvsplat::live {

enum class SaveKind { images, report, mask, exclusions, gains, command };

struct SaveRequest {
  SaveKind kind = SaveKind::images;
  std::string prefix;                         ///< As --name.
  bool cube = false;                          ///< As --cube, which Taylor terms go without.
  std::vector<std::filesystem::path> inputs;  ///< Masks and the like, which saving must not remove.
  std::filesystem::path report;  ///< As --report, which is written with the images too.
  StageLog clock;                ///< For the report's total time.
};

struct Saved {
  std::vector<std::filesystem::path> files;
  std::string command;               ///< For SaveKind::command.
  std::vector<std::string> notices;  ///< Such as which files were removed.
};

/// Writes the files of one kind. A command comes with the files that it reads, named by their
/// contents so that a later command cannot change what an earlier one means.
/// `start` is what the session's CLEAN began with.
Saved save_work(const SaveRequest& request, const Snapshot& shown, const SharedModel& start,
                ImagingSession& session, const RunContext& context);

/// The start of an output's name where the user gives none: as for `uvsplat image`.
std::string default_prefix(const OpenData& data);

}  // namespace uvsplat::live
