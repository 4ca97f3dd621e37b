#pragma once

#include "jobs/options/flag.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

FlagGroup line_flags(LineOptions& lines, RestoreOptions& restoring);

/// --channel-range, with one range or several.
Flag channel_range_flag(Selection& selection);

}  // namespace uvsplat
