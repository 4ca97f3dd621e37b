#pragma once

#include "viewer/state.hpp"

namespace uvsplat::viewer {

/// Keeps the file that UVSPLAT_VIEW_STATE names up to date with the viewer's state, as JSON, so
/// that tests and benchmarks can wait for what they expect. Its keys are no public interface.
class StateDump {
 public:
  StateDump();

  /// `still` says that the window shows all that has happened, and `settled` that nothing more will
  /// happen until there is more input.
  void write(const State& state, bool still, bool settled);

 private:
  std::filesystem::path path_;
  std::string written_;
  std::string last_preview_;  ///< Its label, which may pass before a test looks.
};

}  // namespace uvsplat::viewer
