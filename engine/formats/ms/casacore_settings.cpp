#include "engine/formats/ms/casacore_settings.hpp"

#include <cstdlib>
#include <mutex>

#include <casacore/casa/System/Aipsrc.h>

namespace uvsplat {

void read_casacore_settings() {
  static std::once_flag once;
  std::call_once(once, [] {
    const char* home = std::getenv("HOME");
    if (home != nullptr && *home != '\0') return;
    setenv("HOME", "/nonexistent", 1);
    casacore::Aipsrc::aipsRoot();
    unsetenv("HOME");
  });
}

}  // namespace uvsplat
