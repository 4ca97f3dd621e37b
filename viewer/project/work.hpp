#pragma once

#include <map>
#include <string>

#include "viewer/display.hpp"

namespace uvsplat::viewer {

/// All that the user has made, without the samples: what undo goes back to.
struct Work : live::FieldEdits {
  ImagingOptions reading;  ///< What gives the samples. It has no inputs for the simulation.
  ImagingOptions options;
  bool cleaning = false;
};

/// What was left behind at a change of field.
struct OtherField : live::FieldEdits {
  GainSelection gains;
};

struct Project {
  Work work;
  std::map<std::string, OtherField> other_fields;
  std::uint64_t samples = 0;  ///< As they were read, to notice other data of the same name.
  Display display;
  View sky_view;
  PlaneId plane;
  live::MomentKind moment = live::MomentKind::none;
  bool corrected = false;
  bool vectors = false;
};

}  // namespace uvsplat::viewer
