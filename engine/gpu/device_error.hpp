#pragma once

#include <string>

#include "engine/core/error.hpp"

namespace uvsplat {

/// A device cannot do work that the CPU may yet do, so `auto` turns to the CPU. The message is the
/// cause, a semicolon and the cure.
struct DeviceError : ResourceError {
  using ResourceError::ResourceError;

  std::string cause() const {
    const std::string message = what();
    return message.substr(0, message.find("; "));
  }
  /// What a caller says in place of the message, when it turns to the CPU.
  virtual std::string fallback_warning() const { return cause() + "; finishing on the CPU"; }
};

}  // namespace uvsplat
