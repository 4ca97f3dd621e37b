// Cuts sorted items into stretches and shares. A survey counts them, the host adds up the counts,
// and a second walk along the same items lists them.
#include "shaders/raster/raster.h"
#include "shaders/sorting/sorting.h"

layout(local_size_x = sorting_workgroup) in;
layout(push_constant) uniform Block { WalkParameters parameters; };
layout(binding = 0) readonly buffer Items { uvec4 items[]; };

const int begins_nothing = 0;
const int begins_stretch = 1;
const int begins_share = 2;  // And a stretch.

uint last_address = 0u;
int in_stretch = 0;
int steps = 0;

// Takes the next item, and says what it begins.
int advance(uint address, bool is_first) {
  WalkRules rules = parameters.rules;
  bool is_stretch = is_first || address != last_address || in_stretch == rules.stretch_samples;
  if (is_stretch) in_stretch = 0;
  bool is_step = (in_stretch & rules.step_samples - 1) == 0;
  bool is_share = is_first || ((address ^ last_address) & rules.share_mask) != 0u ||
                  (is_step && steps == rules.share_steps);
  if (is_share) steps = in_stretch = 0;
  steps += int(is_step);
  ++in_stretch;
  last_address = address;
  return is_share ? begins_share : is_stretch ? begins_stretch : begins_nothing;
}
