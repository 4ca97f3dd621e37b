#ifndef UVSPLAT_STATISTICS_H
#define UVSPLAT_STATISTICS_H

#include "shaders/backend/pixel_scan.h"

SHARED_BEGIN

struct StatisticsParameters {
  ScanBand band;
};

/// What one invocation found along its row.
struct PartialStatistics {
  float peak;
  int peak_x;
  int peak_y;
  float maximum;
  float sum;
  float sum_of_squares;
  int pixels;
  int non_finite_pixels;
};

struct SampleParameters {
  ScanBand band;
  int stride;  ///< One pixel is drawn from each run of this many.
  int capacity;
};

struct MarkParameters {
  ScanBand band;
  float threshold;
};

SHARED_END

#endif
