#pragma once

#include <vector>

namespace uvsplat {

/// 1.4826 × the median absolute deviation from the median; 0 for no values.
double robust_sigma(std::vector<float> values);

}  // namespace uvsplat
