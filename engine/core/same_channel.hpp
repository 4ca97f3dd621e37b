#pragma once

namespace uvsplat {

/// Frequencies that differ by no more than this share of a channel's width are that one channel's.
/// It is far above any rounding in a file, and far below the detail that the channel resolves.
inline constexpr double channel_tolerance = 0.01;

}  // namespace uvsplat
