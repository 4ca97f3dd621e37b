// Reads the histogram with one workgroup of `invocations`.

const uint nothing_fits = ~0u;

shared uint counts_by_invocation[invocations];
shared uint bins_that_fit;

/// The lowest magnitude at which the counted pixels still fit the room. It empties the histogram.
uint lowest_that_fits(uint room, uint top) {
  const int own_bins = histogram_bins / invocations;
  int id = int(gl_LocalInvocationIndex);
  uint total = 0;
  for (int i = 0; i < own_bins; ++i) total += min(counts[id * own_bins + i], room + 1);
  counts_by_invocation[id] = total;
  if (id == 0) bins_that_fit = 0;
  barrier();
  total = 0;
  for (int other = 0; other < id; ++other) total += counts_by_invocation[other];
  uint fitting = 0;
  for (int i = 0; i < own_bins; ++i) {
    total += min(counts[id * own_bins + i], room + 1);
    counts[id * own_bins + i] = 0;
    fitting += uint(total <= room);
  }
  atomicAdd(bins_that_fit, fitting);
  barrier();
  uint bins = bins_that_fit;
  return bins == 0 ? nothing_fits : max(top - min((bins << bin_shift) - 1, top), 1);
}
