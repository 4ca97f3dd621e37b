#pragma once

#include <string>

#include "jobs/check/device_check.hpp"

namespace uvsplat::cli {

/// What `devices --check` writes. Its keys are a promise: see docs/reference/report.md. It is meant
/// to be published, so it names no user, host or file.
std::string check_json(const check::Report& report);

}  // namespace uvsplat::cli
