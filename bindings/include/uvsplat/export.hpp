#pragma once

/// Marks what the shared library offers.
#define UVSPLAT_EXPORT __attribute__((visibility("default")))
