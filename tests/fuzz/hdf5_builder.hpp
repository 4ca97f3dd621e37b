#pragma once

#include <span>
#include <string>

namespace uvsplat::fuzz {

/// The bytes of an HDF5 file. Changing such bytes would fuzz that library, and not what uvsplat
/// makes of the contents, so the fuzzer changes these lines:
///
///   Header                a group
///   Header.name s text    a dataset of text; with n, of numbers; with c, of complex numbers
///   Data.flags n324 0 1   the digits are its shape, which the values fill by repeating
///
/// A line that makes no sense is left out.
std::string build_hdf5(std::span<const std::string> lines);

}  // namespace uvsplat::fuzz
