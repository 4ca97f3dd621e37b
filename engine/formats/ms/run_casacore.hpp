#pragma once

#include <functional>

namespace uvsplat {

/// Runs an action in which casacore writes, and throws what it throws. That includes exceptions
/// from casacore's destructors, which would otherwise end the process. After any exception, the
/// tables that the action used must be leaked: they may be half destroyed, or write as they close.
void run_casacore(const std::function<void()>& action);

}  // namespace uvsplat
