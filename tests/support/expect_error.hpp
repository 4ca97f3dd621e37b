#pragma once

#include <string>

namespace uvsplat::test {

/// The message of the `Expected` that `action` throws. Any other exception fails the test.
template <class Expected, class Action>
std::string message_of(Action&& action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace uvsplat::test
