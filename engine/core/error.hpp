#pragma once

#include <stdexcept>
#include <string>

namespace uvsplat {

// Each message names the file or option, the cause and the cure.

/// The request is wrong, whatever the data hold.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An input file cannot be used.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The device, the memory or the disk cannot do the job.
struct ResourceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A stop was requested.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

inline void require(bool condition, const std::string& message) {
  if (!condition) throw UsageError(message);
}

}  // namespace uvsplat
