#pragma once

namespace uvsplat {

/// Call before casacore's first use. It reads its settings once, and would throw then if HOME were
/// unset, as it is in some batch jobs.
void read_casacore_settings();

}  // namespace uvsplat
